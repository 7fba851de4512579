import { expect, test } from "vitest";
import { checks, newCustomer, withKey } from "../support/customers.ts";
import { account, dataFolderWith } from "../support/database.ts";
import { KEY, startPlatform } from "../support/platform.ts";

const charge = (sequence: number, at: string, scorer: string) =>
  `INSERT INTO ledger VALUES ('old', ${sequence}, 'charge', -10, ${1_000_010 - 10 * sequence}, '${at}', '', NULL, NULL, 'key_old', '${scorer}', 2, 30, 5, 0, 0, 0)`;
const data = await dataFolderWith(
  ...account("old"),
  charge(2, "2026-01-31T23:59:59.999Z", "a/b"),
  charge(3, "2026-02-01T00:00:00.000Z", "a/b"),
  charge(4, "2026-02-01T12:00:00.000Z", "c/d"),
  charge(5, "2026-02-02T00:00:00.000Z", "a/b"),
);
const platform = await startPlatform({ data });
const old = withKey(platform.url, "old");

test("usage is summed by whatever is asked, over whole days in UTC", async () => {
  const sums = async (query: string) =>
    (await old.ok(`/v1/usage?${query}`)).rows.map(({ day, scorer, cost_micros }) => [day, scorer, cost_micros].join());
  expect(await sums("from=2026-02-01&to=2026-02-01")).toEqual(["2026-02-01,a/b,10", "2026-02-01,c/d,10"]);
  expect(await sums("to=2026-02-28&by=scorer")).toEqual([",a/b,30", ",c/d,10"]);
  expect(await sums("to=2026-03-02&by=day")).toEqual(["2026-02-01,,20", "2026-02-02,,10"]);
  const { total } = await withKey(platform.url, KEY).ok("/v1/accounts/old/usage?from=2026-01-01&to=2026-12-31");
  expect(total).toMatchObject({ requests: 4, completions: 8, input_tokens: 120, cached_tokens: 20, cost_micros: 40 });
});

test("a saved scorer is counted under its name and version, on a trainer's route too", async () => {
  const customer = await newCustomer(platform);
  await customer.ok("/v1/scorers", { name: "mine", scorer: "text" });
  await customer.ok("/v1/score", { ...checks(2), scorer: "mine" });
  await customer.ok("/slime/reward?scorer=mine", { prompt: "", response: "a", label: "a" });
  expect((await customer.ok("/v1/usage?by=scorer")).rows).toMatchObject([
    { scorer: "mine@1", requests: 2, cost_micros: 6 },
  ]);
});

test.for([
  ["=HYPERLINK(A1)", `"'=HYPERLINK(A1)"`],
  ["+1", `"'+1"`],
  ["-1", `"'-1"`],
  ["@SUM(A1)", `"'@SUM(A1)"`],
  ["\t=1", `"'\t=1"`],
  ['é","=1\n=2', '"é"",""=1\n=2"'],
])("in CSV, a key named %j stays text", async ([name, cell]) => {
  const customer = await newCustomer(platform);
  const key = await customer.newKey({ name });
  await key.ok("/v1/score", checks(1));
  const { text, headers } = await customer.call("/v1/usage?by=key&format=csv");
  const columns =
    "key_id key_name requests completions input_tokens cached_tokens checks sandbox_ms endpoint_calls cost_micros";
  expect(text).toBe(`\uFEFF"${columns.replaceAll(" ", '","')}"\r\n"${key.keyId}",${cell},1,1,0,0,1,0,0,2\r\n`);
  expect(headers.get("content-type")).toBe("text/csv; charset=utf-8");
});

test.for(["from=yesterday", "to=2026-02-30", "from=2026-02-02&to=2026-02-01", "by=model", "form=2026-01-01"])(
  "usage refuses %s",
  async (query) => {
    expect((await old.call(`/v1/usage?${query}`)).body.error).toMatchObject({ param: query.split("=")[0] });
  },
);
