// Every route of the table is tried here, so a new one joins by itself, and fails until it is given a fixture.
import { describe, expect, test } from "vitest";
import type { AccountRoute } from "../../edge/routes/route.ts";
import { ROUTES } from "../../edge/routes/table.ts";
import { checks, newCustomer, withKey } from "../support/customers.ts";
import { withJobs } from "../support/jobs.ts";
import { KEY, startPlatform } from "../support/platform.ts";
import { filesWith } from "../support/scratch.ts";

// What each narrow key may call, stated apart from the table that it checks.
const SCORING = ["score", "openRlhfReward", "slimeReward", "classify", "pooling", "appendRows"];
const FOR_ANY_KEY = ["estimate", "listPrices", "listModels"];
const KEYLESS = ["health", "receiveStripeEvent", "thankPayer"];
const OPERATORS = /^\/v1\/(accounts|offers|metrics|models\/)|^post \/v1\/prices$/;

const platform = await startPlatform();
const operator = withKey(platform.url, KEY);
const [owner, stranger, suspended] = await Promise.all([1, 2, 3].map(() => newCustomer(platform)));
const [revoked, scoreOnly, readOnly, owners] = await Promise.all(
  [{}, { scope: "score" }, { scope: "read" }, {}].map((options) => owner.newKey(options)),
);
const operatorsOther = await operator.newKey();
await revoked.balance();
await owner.ok(`/v1/keys/${revoked.keyId}`, undefined, { method: "DELETE" });
await operator.ok(`/v1/accounts/${suspended.id}`, { suspended: true });
await owner.ok("/v1/scorers", { name: "owners-scorer", scorer: "math" });
await owner.ok("/v1/endpoints", { name: "owners-endpoint", url: "https://judge.invalid/v1" });
await owner.ok("/v1/score", checks(3));
await owner.ok("/v1/buckets", { name: "owners-bucket", access_key_id: "id", secret_access_key: "secret" });
const jobs = withJobs(platform.url, owner.key);
const dataset = await jobs.dataset(checks(3).groups);
const batch = await jobs.completed({ dataset, scorer: "text" });
const evaluation = await owner.ok("/v1/evaluations", { dataset, scorer: "text", task: "outputs" });
await jobs.until(`/v1/evaluations/${evaluation.id}`, ({ status }) => status === "completed");
const search = await owner.ok("/v1/searches", { prompt: "owners-prompt", verifier: "text", budget: { max_draws: 1 } });

/** By the word before a path's parameter: something of the owner's, and something of that form that nobody has. */
const THINGS: Record<string, [owned: string, absent: string]> = {
  accounts: [owner.id, `acct_${"0".repeat(24)}`],
  keys: [owners.keyId, `key_${"0".repeat(24)}`],
  scorers: ["owners-scorer", "nobody-scorer"],
  endpoints: ["owners-endpoint", "nobody-endpoint"],
  buckets: ["owners-bucket", "nobody-bucket"],
  datasets: [dataset, `ds_${"0".repeat(24)}`],
  batches: [batch.id, `batch_${"0".repeat(24)}`],
  evaluations: [evaluation.id, `eval_${"0".repeat(24)}`],
  searches: [search.id, `search_${"0".repeat(24)}`],
  offers: ["org%2Fowned", "org%2Fabsent"],
};
const pathOf = ({ path }: AccountRoute, which = 0) =>
  path.replace("{part}", "0").replace(/(\w+)\/\{\w+\}/g, (_, kind) => `${kind}/${THINGS[kind][which]}`);
/** A body is checked before a path's parameter is looked up, so there it must be a good one. */
const bodyFor = ({ path, access, example }: AccountRoute) =>
  (access === "account" && path.includes("{") && example) || { unknown_field: 1 };
/** Any body is a file, so an upload is spoiled by its query. */
const send = (caller: ReturnType<typeof withKey>, route: AccountRoute, path = pathOf(route)) =>
  caller.call(
    path === "/v1/datasets" && route.method === "post" ? `${path}?unknown=1` : path,
    route.method === "post" ? bodyFor(route) : undefined,
    { method: route.method.toUpperCase() },
  );

const ownersState = () =>
  Promise.all(
    [
      "keys",
      "scorers",
      "endpoints",
      "buckets",
      "datasets",
      "batches",
      "evaluations",
      "searches",
      "balance",
      "account",
    ].map((what) => owner.ok(`/v1/${what}`)),
  );
const before = await ownersState();

describe.for(ROUTES.filter(({ operation }) => !KEYLESS.includes(operation)) as AccountRoute[])(
  "$method $path",
  (route) => {
    const isOperators = OPERATORS.test(route.path) || OPERATORS.test(`${route.method} ${route.path}`);

    test("refuses no key, an unknown key and a revoked one", async () => {
      for (const key of ["", "wrong", `${KEY}x`, revoked.key]) {
        const { status, headers, body } = await send(withKey(platform.url, key), route);
        expect([status, headers.get("www-authenticate")]).toEqual([401, "Bearer"]);
        expect(body.error).toMatchObject({ code: "unauthorized", request_id: headers.get("x-request-id") });
      }
    });

    test("takes a key in the URL only for a trainer", async () => {
      const { status } = await send(withKey(platform.url, ""), route, `${pathOf(route, 1)}?key=${stranger.key}`);
      expect(status === 401).toBe(route.path.startsWith("/v1/"));
    });

    test("lets a narrower key do only what it is for", async () => {
      const isForAny = FOR_ANY_KEY.includes(route.operation);
      const allowed = [
        [scoreOnly, isForAny || SCORING.includes(route.operation)],
        [readOnly, isForAny || (route.method === "get" && !isOperators)],
        [operatorsOther, !isOperators],
        [stranger, !isOperators],
      ] as const;
      for (const [caller, isAllowed] of allowed) {
        // The owner's own narrow keys could change what it has.
        const { status, body } = await send(caller, route, pathOf(route, route.operation === "appendRows" ? 1 : 0));
        if (isAllowed) expect([200, 400, 404]).toContain(status);
        else expect([status, body.error.code]).toEqual([403, "forbidden"]);
      }
    });

    test("answers another account as it would if the thing did not exist", async () => {
      const [owned, absent] = await Promise.all([0, 1].map((which) => send(stranger, route, pathOf(route, which))));
      const names = new RegExp(`${Object.values(THINGS).flat().join("|")}|req_\\w+`, "g");
      expect([owned.status, owned.text.replace(names, "")]).toEqual([absent.status, absent.text.replace(names, "")]);
      if (route.path.includes("{")) expect([403, 404]).toContain(owned.status);
      else
        expect(owned.text).not.toMatch(
          new RegExp(`owners-|${owner.id}|${owners.keyId}|${dataset}|${batch.id}|${evaluation.id}`),
        );
    });

    test("lets a suspended account read and remove, and nothing else", async () => {
      const { body } = await send(suspended, route);
      expect(body?.error?.code === "account_suspended").toBe(route.method === "post" && !isOperators);
    });
  },
);

test("only the routes that are meant to take no key do", () => {
  const keyless = ROUTES.filter(({ access }) => access === "anyone").map(({ operation }) => operation);
  expect(keyless.sort()).toEqual(KEYLESS);
});

test("another account's scorers and endpoints cannot be named in a request", async () => {
  for (const scorer of ["owners-scorer", { type: "remote", endpoint: "owners-endpoint" }]) {
    const { status, body } = await stranger.call("/v1/score", { ...checks(1), scorer });
    expect([status, body.error.message]).toEqual([400, expect.stringMatching(/^There is no /)]);
  }
});

test("nor can its dataset, its bucket or its endpoint in a batch", async () => {
  const own = await withJobs(platform.url, stranger.key).dataset(checks(1).groups);
  for (const named of [{ dataset }, { output: "s3://owners-bucket/out.jsonl" }, { webhook: "owners-endpoint" }]) {
    const { body } = await stranger.call("/v1/batches", { dataset: own, scorer: "text", ...named });
    expect(body.error.message).toMatch(/^There is no /);
  }
});

test("none of that changed anything of the owner's", async () => {
  expect(await ownersState()).toEqual(before);
});

test("no key is stored or logged, not even with an answer that is kept", async () => {
  const headers = { "idempotency-key": "make-a-key" };
  const made = await stranger.ok("/v1/keys", {}, { headers });
  expect(await stranger.ok("/v1/keys", {}, { headers })).toEqual(made);
  const account = await operator.ok("/v1/accounts", { name: "Kept" }, { headers });
  await stranger.call(`/v1/keys/${made.key}`, undefined, { method: "DELETE" });

  expect(filesWith(made.id, platform.data)).not.toEqual([]);
  for (const key of [KEY, made.key, account.key, owner.key, stranger.key, revoked.key]) {
    expect(filesWith(key, platform.data)).toEqual([]);
    expect(platform.output.stdout + platform.output.stderr).not.toContain(key);
  }
});
