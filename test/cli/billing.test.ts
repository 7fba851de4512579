import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { Rewardline } from "../../cli/client/index.ts";
import { formatUnits } from "../../shared/money/pricing.ts";
import { checkpoint } from "../support/checkpoints.ts";
import { isolated, jsonLines, runCommand } from "../support/command.ts";
import { account, dataFolderWith } from "../support/database.ts";
import { deliver, eventOf, startFakeStripe } from "../support/fake-stripe.ts";
import { KEY, startPlatform } from "../support/platform.ts";
import { fileOf } from "../support/rows.ts";
import { scratchFolder } from "../support/scratch.ts";

const data = await dataFolderWith(
  ...account("damaged"),
  "UPDATE api_keys SET spent_micros = 5 WHERE id = 'key_damaged'",
  ...account("expired"),
  "UPDATE api_keys SET expires_at = '2020-01-01T00:00:00.000Z' WHERE id = 'key_expired'",
);
const stripe = await startFakeStripe();
afterAll(() => stripe.close());
const platform = await startPlatform({ data, env: isolated(stripe.variables) });
const operator = new Rewardline({ url: platform.url, key: KEY });
const run = (key: string, ...args: string[]) =>
  runCommand(args, isolated({ REWARDLINE_URL: platform.url, REWARDLINE_API_KEY: key }));
async function printed(key: string, ...args: string[]) {
  const { status, stdout, stderr } = await run(key, ...args);
  expect(status, stderr).toBe(0);
  return stdout;
}
const json = async (key: string, ...args: string[]) => jsonLines(await printed(key, ...args, "--json"));
const failure = (message: RegExp) => ({ status: 1, stdout: "", stderr: expect.stringMatching(message) });

async function customer(name: string, amount_micros = 1_000_000) {
  const created = await operator.accounts.create({ name });
  await operator.accounts.credit(created.id, { amount_micros });
  return created;
}
/** At the default prices it costs 4 micro-units. */
const quiz = { prompt: "France?", completions: ["Paris", "Lyon"], reference: "Paris" };
const score = (key: string, rows: unknown[], ...args: string[]) =>
  run(key, "score", fileOf(rows), "--scorer", "text", ...args);

test("an account is created, credited, charged and shown its bill", async () => {
  const key = (await printed(KEY, "accounts", "create", "Acme")).trimEnd();
  expect(key).toMatch(/^rl_\w+$/);
  expect(await score(key, [quiz])).toEqual(failure(/^error: .*Add credit/));
  for (const _ of [1, 2]) {
    const entry = await printed(KEY, "accounts", "credit", "Acme", "20.05", "--reference", "inv-1", "--note", "Hi");
    expect(entry).toMatch(/\n1 .* credit +20\.05 +20\.05 .* inv-1: Hi\n$/);
  }
  expect(await json(KEY, "accounts", "debit", "Acme", "0.05")).toMatchObject([{ balance_micros: 20_000_000 }]);
  expect(await score(key, [quiz])).toMatchObject({ status: 0, stderr: "It cost 0.000004.\n" });

  expect(await printed(key, "balance")).toBe("balance    held\n19.999996  0.00\n");
  expect(await json(key, "accounts", "show")).toMatchObject([{ name: "Acme", balance_micros: 19_999_996 }]);
  expect(await printed(KEY, "accounts", "list")).toMatch(/ Acme +active .* 19\.999996\n/);
  expect(await run(key, "ledger", "list", "--limit", "2")).toMatchObject({
    stdout: expect.stringMatching(/\n3 .* charge +-0\.000004 .* text\n2 .* debit +-0\.05 +20\.00 +req_\w+\n$/),
    stderr: "For older entries, give --before 2.\n",
  });
  expect(await json(KEY, "ledger", "list", "--account", "Acme", "--before", "2")).toMatchObject([{ sequence: 1 }]);
});

test("an account is limited, suspended and resumed", async () => {
  const { id, key } = await customer("Limited");
  const limits = ["--requests-per-minute", "600", "--max-concurrency", "3", "--queue-timeout-ms", "0"];
  expect(await printed(KEY, "accounts", "limit", id, ...limits)).toMatch(/ active +600 +3 +0 ms\n$/);
  expect(await printed(KEY, "accounts", "suspend", id)).toMatch(/ suspended +600 /);
  expect(await score(key, [quiz])).toEqual(failure(/suspended/));
  await printed(KEY, "accounts", "resume", id);
  expect((await score(key, [quiz])).status).toBe(0);
});

test("a name must be unique, and never hides an id", async () => {
  const twins = [await customer("Twin", 1), await customer("Twin", 2)];
  await customer(twins[1].id, 3);
  await customer("acct_by_name", 4);
  const refused = await run(KEY, "accounts", "credit", "Twin", "1");
  expect(refused).toEqual(failure(/2 accounts are named "Twin"/));
  for (const { id } of twins) expect(refused.stderr).toContain(id);
  expect(await json(KEY, "balance", "--account", twins[1].id)).toMatchObject([{ balance_micros: 2 }]);
  expect(await json(KEY, "balance", "--account", "acct_by_name")).toMatchObject([{ balance_micros: 4 }]);
});

test.for([
  [["accounts", "credit", "damaged", "1e3"], /up to six decimals/],
  [["accounts", "limit", "damaged"], /Give --requests-per-minute/],
  [["keys", "create", "--account", ""], /No account has the id or name/],
  [["keys", "create", "--expires", "2020-01-01"], /in the past/],
  [["keys", "revoke", "rl_secret"], /^(?!.*secret).*starts with key_/],
  [["usage", "--by", "week", "--csv"], /day, key and scorer/],
  [["prices", "set"], /Give a price/],
])("%j is refused with its cause", async ([args, message]) => {
  expect(await run(KEY, ...args)).toEqual(failure(message));
});

describe("keys", () => {
  test("one has a scope, a cap and an expiry, and says when it is revoked", async () => {
    const owner = await customer("Keyed");
    const options = ["--scope", "score", "--cap", "0.000005", "--expires", "2999-01-31"];
    const key = (await printed(owner.key, "keys", "create", "trainer", ...options)).trimEnd();
    expect((await score(key, [quiz])).status).toBe(0);
    expect(await score(key, [quiz])).toEqual(failure(/the key's cap/));
    expect(await run(key, "balance")).toEqual(failure(/scope is score/));
    const listed = await printed(KEY, "keys", "list", "--account", "Keyed");
    const [, id] = /(key_\w+) +trainer +\w{4} +score +active +0\.000004 +0\.000005 +2999-01-31 00:00\n/.exec(listed);
    expect(await printed(owner.key, "keys", "revoke", id)).toContain("revoked");
    expect(await run(key, "prices", "list")).toEqual(failure(/was revoked at .*REWARDLINE_API_KEY/));
  });

  test("an expired key, and an unknown one, say so", async () => {
    expect(await run("expired", "balance")).toEqual(failure(/expired at 2020-01-01/));
    expect(await run("unknown", "balance")).toEqual(failure(/not known.*REWARDLINE_API_KEY/));
  });

  test("the operator is warned of a key that would never be charged", async () => {
    expect((await run(KEY, "keys", "create")).stderr).toContain("never charged");
    expect((await run(KEY, "keys", "create", "--account", "damaged")).stderr).toMatch(
      /^Made key_\w+ for damaged\.[^\n]*\n$/,
    );
  });
});

test("usage is a table, JSON or CSV, and a name can act on neither a terminal nor a spreadsheet", async () => {
  const { id, key: first } = await customer("Used");
  const { key } = await operator.keys.create({ name: "=1+1\u001b[2J" }, { account: id });
  for (const each of [first, key]) await platform.call("/v1/score", { scorer: "text", groups: [quiz] }, { key: each });
  const table = await printed(key, "usage", "--by", "key");
  expect(table).toMatch(/^key +key name +requests .* cost\n(.* 0\.000004\n){2}total +2 +4 .* 0\.000008\n$/);
  expect(table).toContain("=1+1\uFFFD[2J");
  expect(await json(KEY, "usage", "--account", id)).toMatchObject([{ total: { checks: 4, cost_micros: 8 } }]);
  const csv = await printed(key, "usage", "--by", "key", "--csv");
  expect(csv).toMatch(/^\uFEFF"key_id","key_name",.*\r\n(.*,4\r\n){2}$/);
  expect(csv).toContain(`"'=1+1`);
  const earlier = await run(key, "usage", "--from", "2020-01-01", "--to", "2020-01-02");
  expect(earlier).toEqual({ status: 0, stdout: "", stderr: "No usage from 2020-01-01 to 2020-01-02.\n" });
});

test("ledger verify covers every account, and fails when one does not add up", async () => {
  const { id } = await customer("Sound");
  expect(await printed(KEY, "ledger", "verify", "--account", "Sound")).toMatch(
    /^.*\n.* 1 +1\.00 +0\.00 +1\.00 +none\n$/,
  );
  const { status, stdout, stderr } = await run(KEY, "ledger", "verify", "--json");
  expect([status, stderr]).toEqual([1, "damaged: The spending of key_damaged is 5, and the entries give 0.\n"]);
  expect(jsonLines(stdout).map((each) => each.account)).toEqual(expect.arrayContaining(["operator", "damaged", id]));
});

test("prices are set, and a model is offered and withdrawn", async () => {
  const { key } = await customer("Buyer");
  const set = await printed(KEY, "prices", "set", "--cached-tokens", "0.02", "--sandbox-ms", "0");
  expect(set).toMatch(/cached tokens +0\.02\nchecks +2\.00\nsandbox ms +0\.00\n/);
  const offer = await printed(KEY, "models", "offer", checkpoint("bert"), "--as", "acme/rm", "--input-tokens", "1");
  expect(offer).toContain(checkpoint("bert"));
  expect(await printed(key, "prices", "list")).toMatch(/\nacme\/rm +1\.00 +0\.02\n$/);
  const scored = await score(key, [quiz], "--scorer", "acme/rm");
  const { total } = await new Rewardline({ url: platform.url, key }).billing.usage();
  expect(scored).toMatchObject({ status: 0, stderr: `It cost ${formatUnits(total.input_tokens)}.\n` });
  await printed(KEY, "models", "withdraw", "acme/rm");
  expect(await json(key, "prices", "list")).toMatchObject([{ models: [] }]);
});

test("top-up prints a payment page alone, and the payment becomes credit", async () => {
  const { key } = await customer("Payer");
  const { status, stdout, stderr } = await run(key, "top-up", "19.99");
  const [checkout] = stripe.sessions.values();
  expect([status, stdout, stderr]).toEqual([
    0,
    `${checkout.url}\n`,
    expect.stringMatching(/^Pay 19\.99 USD there by /),
  ]);
  await deliver(platform.url, eventOf({ ...checkout, payment_status: "paid" }));
  expect(await json(key, "balance")).toMatchObject([{ balance_micros: 20_990_000 }]);
});

describe("when credit runs out in a file", () => {
  const rows = Array.from({ length: 200 }, (_, id) => ({ id, ...quiz }));
  /** Every row that was charged for must be there, and no other. */
  async function expectPaidRows(account: string, lines: string, stderr: string) {
    const spent = 200 - (await operator.billing.balance({ account })).balance_micros;
    const kept = jsonLines(lines);
    expect(kept).toHaveLength(spent / 4);
    for (const { row, id, results } of kept) expect([id, results[0].score, results[1].score]).toEqual([row, 1, 0]);
    expect(stderr).toMatch(new RegExp(`^Stopped after scoring ${kept.length} of 200 rows`));
    expect(stderr).toMatch(new RegExp(`\\nIt cost ${formatUnits(spent)}\\.\\nerror: .*Add credit`));
  }

  test.for(["grpo", "gdpo"])("the paid rows are printed, with %s", async (advantage) => {
    const { id, key } = await customer("Short", 200);
    const { status, stdout, stderr } = await score(key, rows, "--advantage", advantage);
    expect(status).toBe(1);
    await expectPaidRows(id, stdout, stderr);
  });

  test("they are kept beside --out, which stays as it was", async () => {
    const { id, key } = await customer("Short", 200);
    const out = join(scratchFolder(), "out.jsonl");
    writeFileSync(out, "earlier");
    const { status, stderr } = await score(key, rows, "--out", out);
    expect([status, readFileSync(out, "utf8")]).toEqual([1, "earlier"]);
    await expectPaidRows(id, readFileSync(/which are in (.*)\.\n/.exec(stderr)[1], "utf8"), stderr);
  });

  test("with no row scored, no file is left", async () => {
    const out = join(scratchFolder(), "out.jsonl");
    expect(await score((await customer("Short", 1)).key, rows, "--out", out)).toEqual(failure(/^error: .*Add credit/));
    expect(readdirSync(dirname(out))).toEqual([]);
  });
});
