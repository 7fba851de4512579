import { newCustomer, withKey } from "../support/customers.ts";
import { withEvaluations } from "../support/evaluations.ts";
import { sums } from "../support/jobs.ts";
import { KEY } from "../support/platform.ts";
import { BY_FIELDS, recorded, withSearches } from "../support/searches.ts";
import { words } from "./inputs.ts";
import type { Mocks } from "./pinning.ts";
import type { Known } from "./schema-values.ts";

const TEXTS = ["51", "It is \\boxed{41}.", "One.\n\nTwo.", "<think>Hm</think>51", "<|im_start|>user\nHi<|im_end|>", ""];
const PATHS = words("rank ok id reference metadata.rank prompt constructor");
const FORMULAS = ["a", "a + b", "a ?? 0", "group_mean(a)", "tokens", "params.a", "[a, 1]"];
export const ROWS = sums(8, 4).map((row, index) => ({ ...row, ok: index % 2, rank: index }));

/** A new account with one of everything, and the values by which requests can name those things. */
export async function stockedAccount(url: string, mocks: Mocks) {
  const operator = withKey(url, KEY);
  await operator.ok("/v1/prices", {
    checks: 2e6,
    endpoint_calls: 1e7,
    sandbox_ms: 0,
    input_tokens: 1,
    cached_tokens: 1,
  });
  // An earlier round may have pulled it with a description.
  await operator.ok("/v1/models/pull", { model: mocks.model, description: false });
  await operator.ok("/v1/offers", { model: mocks.model });
  const [customer, other] = [await newCustomer({ url }, 1e9), await newCustomer({ url })];
  const [api, searches] = [withEvaluations(url, customer.key), withSearches(url, customer.key)];
  await api.ok("/v1/endpoints", { name: "mock", url: mocks.endpoint, secret: "made-up", model: "judge", retries: 0 });
  await api.ok("/v1/buckets", { name: "fake", endpoint: mocks.store, access_key_id: "a", secret_access_key: "b" });
  await api.ok("/v1/scorers", { name: "mock", scorer: "math" });
  const dataset = await api.dataset(ROWS);
  const capped = { dataset, scorer: "text", max_cost_micros: 0 };
  const task = { type: "labels", labels: "ok" };
  const made = (path: string, body: object) => api.ok(`/v1/${path}`, body);
  const ids = async (...making: Promise<{ id: string }>[]) => (await Promise.all(making)).map(({ id }) => id);
  const scorers = ["math", "text", "mock", "mock@1", mocks.model, mocks.model, { type: "remote", endpoint: "mock" }];
  const each = (names: string, values: unknown[]) => Object.fromEntries(words(names).map((name) => [name, values]));
  const known: Known = {
    dataset: [dataset],
    dataset_id: [
      dataset,
      ...(await ids(made("datasets/empty", { name: "run" }), made("datasets/uploads", { name: "a.csv", bytes: 22 }))),
    ],
    batch_id: await ids(api.completed({ dataset, scorer: "text" }), made("batches", capped)),
    evaluation_id: await ids(
      api.evaluated({ dataset, scorer: mocks.model, task }),
      made("evaluations", { ...capped, task }),
    ),
    search_id: await ids(
      searches.search({ ...BY_FIELDS, budget: { max_cost: 100 } }),
      searches.search({ ...BY_FIELDS, candidates: recorded(3), verifier: { type: "caller" } }),
    ),
    key_id: [(await customer.newKey()).keyId, (await other.newKey()).keyId],
    id: [other.id],
    name: ["mock", "mock", "fake", "spare", "rows.jsonl", mocks.model],
    url: [mocks.endpoint, ...mocks.objects],
    output: mocks.objects,
    role: words("user assistant assistant system tool"),
    reference: ["51", 51, ["51"], { tests: "assert True" }, { query: "SELECT 51", schema: "" }, { type: "integer" }],
    preset: words("dapo_overlong hdpo g_ra"),
    on_error: ["fail", "0"],
    part: [0],
    metadata: [
      { rank: 1, ok: 0 },
      { rank: 1e308, ok: 1 },
    ],
    "rows[]": ROWS,
    ...each("scorer ranker verifier checker compare[]", scorers),
    ...each("model reference_model tokenizer", [mocks.model]),
    ...each("endpoint generator webhook", ["mock"]),
    ...each("secret access_key_id secret_access_key session_token", ["made-up"]),
    ...each(
      "prompt response text content input completion completions[] candidates[] steps[] query[] prompts[]",
      TEXTS,
    ),
    ...each("path on group_by labels subset step answers", PATHS),
    ...each("formula mask passed", FORMULAS),
  };
  return { customer, known };
}
