import { RequestError } from "../../shared/errors.ts";
import {
  type Balance,
  balanceSchema,
  entrySchema,
  type LedgerEntry,
  type LedgerPage,
  type LedgerVerification,
  ledgerPageSchema,
  ledgerQuerySchema,
  type Transfer,
  transferSchema,
  verificationSchema,
} from "../../shared/schemas/ledger.ts";
import { validate } from "../../shared/schemas/validate.ts";
import { OPERATOR } from "../env.ts";
import { type Order, transfer } from "../ledger/transfers.ts";
import { verifyLedger } from "../ledger/verify.ts";
import { type AccountRoute, forNamedAccount, NAMED_ACCOUNT, type Route } from "./route.ts";

const balanceRoute: AccountRoute<undefined, Balance> = {
  operation: "getBalance",
  method: "get",
  path: "/v1/balance",
  summary: "Show the balance",
  description: "Credits equal the balance, what is held, and the charges together.",
  access: "account",
  answer: balanceSchema,
  errors: [],
  inAccount: (_, { ledger }) => ledger.balance(),
};

const entriesRoute: AccountRoute<undefined, LedgerPage> = {
  operation: "listLedger",
  method: "get",
  path: "/v1/ledger",
  summary: "List the ledger's entries",
  description: "Each answered request that had groups has one, under the `id` of its answer.",
  access: "account",
  query: ledgerQuerySchema,
  answer: ledgerPageSchema,
  errors: ["invalid_request"],
  async inAccount(_, { entries, inUrl }) {
    const { limit = 100, before } = validate(ledgerQuerySchema, inUrl);
    const page = await entries.page(limit, before);
    const oldest = page.at(-1)?.sequence ?? 1;
    return { entries: page, next: oldest > 1 ? oldest : null };
  },
};

const verifyRoute: AccountRoute<undefined, LedgerVerification> = {
  operation: "verifyLedger",
  method: "get",
  path: `${NAMED_ACCOUNT}/ledger/verification`,
  summary: "Recompute an account's balances",
  description: "From the amounts alone, with its usage and its keys' spending. Scoring can go on meanwhile.",
  access: "operator",
  answer: verificationSchema,
  errors: [],
  inAccount: (_, { env, account }) => verifyLedger(env.DB, account),
};

function transferRoute(kind: Order["kind"], summary: string): AccountRoute<Transfer, LedgerEntry> {
  return {
    operation: `${kind}Account`,
    method: "post",
    path: `${NAMED_ACCOUNT}/${kind}s`,
    summary,
    description: "Answers with the ledger's entry, which is the earlier one when the reference is not new.",
    access: "operator",
    body: transferSchema,
    example: { amount_micros: 20_000_000, reference: `${kind}-0001` },
    answer: entrySchema,
    errors: kind === "debit" ? ["insufficient_credit", "storage_failed"] : ["storage_failed"],
    async inAccount(given, context) {
      const { account, caller, claim, signal } = context;
      if (account === OPERATOR) throw new RequestError("invalid_request", "id: the operator is never charged.", "id");
      // The answer is kept after the entry, so it is the reference that makes a retry safe.
      const reference = given.reference ?? (claim && `idempotent:${claim.id}${claim.requestHash}`);
      return transfer({ ...given, reference, kind, requestId: caller.requestId }, context, signal);
    },
  };
}

export const LEDGER_ROUTES: Route[] = [
  balanceRoute,
  entriesRoute,
  forNamedAccount(balanceRoute),
  forNamedAccount(entriesRoute),
  verifyRoute,
  transferRoute("credit", "Add credit to an account"),
  transferRoute("debit", "Take credit back, after a refund or a mistake"),
];
