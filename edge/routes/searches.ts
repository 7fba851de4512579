import { type Deleted, deletedSchema, nextPageAfter, pageQuerySchema } from "../../shared/schemas/jobs.ts";
import {
  type AddCandidates,
  type AddVerdicts,
  addCandidatesSchema,
  addVerdictsSchema,
  type SearchRequest,
  searchPageQuerySchema,
  searchRequestSchema,
  traceQuerySchema,
} from "../../shared/schemas/search-requests.ts";
import {
  type Search,
  type SearchList,
  type SearchResults,
  type SearchTrace,
  searchListSchema,
  searchResultsSchema,
  searchSchema,
  traceSchema,
} from "../../shared/schemas/searches.ts";
import { validate } from "../../shared/schemas/validate.ts";
import { cancelSearch, currentSearch, deleteSearch, settleSearch } from "../searches/controls.ts";
import { createSearch } from "../searches/create.ts";
import { addCandidates, addVerdicts } from "../searches/from-caller.ts";
import { resultsPage, tracePage } from "../searches/pages.ts";
import { listedSearch, shownSearch } from "../searches/shown-search.ts";
import type { AccountRoute, Route } from "./route.ts";
import { PLANNING_ERRORS } from "./score.ts";

const PATH = "/v1/searches/{search_id}";

const createRoute: AccountRoute<SearchRequest, Search> = {
  operation: "createSearch",
  method: "post",
  path: "/v1/searches",
  summary: "Find a verified answer for the least cost",
  description:
    "With one prompt and no generator, it answers when the search has ended or needs its caller. Otherwise it answers at once.",
  access: "account",
  isScoring: true,
  body: searchRequestSchema,
  example: {
    ...{ prompt: "What is 17 * 3?", reference: "51", candidates: ["41", "51"], verifier: "math" },
    ...{ costs: { draw: 1, verify: 10 }, budget: { max_cost: 100 } },
  },
  answer: searchSchema,
  errors: [...PLANNING_ERRORS, "not_found", "wrong_status", "insufficient_credit", "spending_cap_reached"],
  inAccount: createSearch,
  settle: settleSearch,
};

const FROM_CALLER = {
  method: "post",
  description: "It answers when the search has ended or needs its caller again.",
  access: "account",
  isScoring: true,
  answer: searchSchema,
  errors: ["not_found", "wrong_status", "storage_failed"],
  settle: settleSearch,
} satisfies Partial<AccountRoute<unknown, Search>>;

const candidatesRoute: AccountRoute<AddCandidates, Search> = {
  ...FROM_CALLER,
  operation: "addCandidates",
  path: `${PATH}/candidates`,
  summary: "Give a search the candidates that it needs",
  body: addCandidatesSchema,
  example: { candidates: ["41", "51"] },
  inAccount: addCandidates,
};

const verdictsRoute: AccountRoute<AddVerdicts, Search> = {
  ...FROM_CALLER,
  operation: "addVerdicts",
  path: `${PATH}/verdicts`,
  summary: "Give a search the verdicts that it needs",
  body: addVerdictsSchema,
  example: { verdicts: [{ index: 0, passed: false }] },
  inAccount: addVerdicts,
};

const listRoute: AccountRoute<undefined, SearchList> = {
  operation: "listSearches",
  method: "get",
  path: "/v1/searches",
  summary: "List the searches",
  description: "A page at a time, without their candidates.",
  access: "account",
  query: pageQuerySchema,
  answer: searchListSchema,
  errors: ["invalid_request"],
  async inAccount(_, { searches, inUrl }) {
    const query = validate(pageQuerySchema, inUrl);
    const page = await searches.page(query);
    return { searches: page.map((search) => listedSearch(search)), next: nextPageAfter(page, query) };
  },
};

const getRoute: AccountRoute<undefined, Search> = {
  operation: "getSearch",
  method: "get",
  path: PATH,
  summary: "Show a search",
  description: "With its best candidate so far.",
  access: "account",
  answer: searchSchema,
  errors: ["not_found"],
  inAccount: async (_, context) => shownSearch(await currentSearch(context.inUrl.search_id ?? "", context), context),
};

const traceRoute: AccountRoute<undefined, SearchTrace> = {
  operation: "searchTrace",
  method: "get",
  path: `${PATH}/trace`,
  summary: "Read each draw, score and verdict of a search",
  description: "In order, also while it runs.",
  access: "account",
  query: traceQuerySchema,
  answer: traceSchema,
  errors: ["not_found", "invalid_request"],
  async inAccount(_, context) {
    const { search_id = "", ...query } = context.inUrl;
    return tracePage(await context.searches.find(search_id), validate(traceQuerySchema, query), context);
  },
};

const resultsRoute: AccountRoute<undefined, SearchResults> = {
  operation: "searchResults",
  method: "get",
  path: `${PATH}/results`,
  summary: "Read the outcome for each prompt of a search",
  description: "In the order of the prompts, also while it runs.",
  access: "account",
  query: searchPageQuerySchema,
  answer: searchResultsSchema,
  errors: ["not_found", "invalid_request"],
  async inAccount(_, context) {
    const { search_id = "", ...query } = context.inUrl;
    return resultsPage(await currentSearch(search_id, context), validate(searchPageQuerySchema, query), context);
  },
};

const cancelRoute: AccountRoute<undefined, Search> = {
  operation: "cancelSearch",
  method: "post",
  path: `${PATH}/cancel`,
  summary: "Cancel a search",
  description: "It keeps its best candidate and its trace. Work in flight is dropped, and not charged.",
  access: "account",
  answer: searchSchema,
  errors: ["not_found", "storage_failed"],
  inAccount: (_, context) => cancelSearch(context),
};

const deleteRoute: AccountRoute<undefined, Deleted> = {
  operation: "deleteSearch",
  method: "delete",
  path: PATH,
  summary: "Delete a search that has ended",
  description: "Its texts and its trace go, and its verdicts no longer teach `learned`.",
  access: "account",
  answer: deletedSchema,
  errors: ["not_found", "wrong_status", "storage_failed"],
  inAccount: (_, context) => deleteSearch(context),
};

export const SEARCH_ROUTES: Route[] = [
  createRoute,
  listRoute,
  getRoute,
  traceRoute,
  resultsRoute,
  candidatesRoute,
  verdictsRoute,
  cancelRoute,
  deleteRoute,
];
