import { expect, test } from "vitest";
import { searchResultsSchema } from "../../shared/schemas/searches.ts";
import { failing, stalling, startFakeEndpoints } from "../support/fake-endpoint.ts";
import { KEY, startPlatform } from "../support/platform.ts";
import { BY_FIELDS, recorded, withSearches } from "../support/searches.ts";

const platform = await startPlatform({ args: ["--allow-private-endpoints"] });
const fakes = await startFakeEndpoints();
const { start, search, trace, outcomes, dataset, ok, call, post } = withSearches(platform.url, KEY);

test("one budget solves the easy prompts, wherever they stand, before the hard ones get more", async () => {
  const prompts = Array.from({ length: 40 }, (_, index) => ({
    id: `q${index}`,
    prompt: `Problem ${index}`,
    candidates: recorded(60, index < 20 ? [] : [index % 2]),
  }));
  const ended = await search({ ...BY_FIELDS, prompts, budget: { max_cost: 1500 } });
  expect(ended).toMatchObject({ status: "budget_reached", best: null, prompts: { count: 40, found: 20, failed: 0 } });
  const results = await outcomes(ended.id, "limit=7");
  expect(searchResultsSchema.parse({ results, next: null }).results).toEqual(results);
  expect(results.map(({ id, status }) => [id, status])).toEqual(
    prompts.map(({ id }, index) => [id, index < 20 ? "budget_reached" : "found"]),
  );
  expect(results[21].best).toEqual({ index: 1, completion: prompts[21].candidates[1], score: -1, passed: true });
  expect(results.reduce((sum, { cost }) => sum + cost, 0)).toBe(ended.cost);
  expect(ended.cost).toBeLessThanOrEqual(1500);
  const ofOne = (await trace(ended.id)).filter(({ prompt }) => prompt === 21);
  expect([ofOne.length, await trace(ended.id, "prompt=21&limit=4")]).toEqual([22, ofOne]);
});

test("a dataset's groups are its prompts, and a bad row or reference fails alone", async () => {
  const rows = ["2", "3", null].flatMap((reference, task) =>
    ["1", "2", "3"].map((answer) => ({ prompt: `Task ${task}`, completion: `\\boxed{${answer}}`, reference })),
  );
  const id = await dataset([...rows, "{broken"]);
  const ended = await search({ dataset: id, verifier: "math" });
  expect(ended).toMatchObject({ status: "exhausted", dataset: id, prompts: { count: 3, found: 2, failed: 1 } });
  expect(ended.warnings).toContainEqual(expect.stringContaining("bad rows are left out: 1"));
  await ok(`/v1/datasets/${id}`, undefined, { method: "DELETE" });
  expect(await outcomes(ended.id)).toMatchObject([
    { prompt: "Task 0", status: "found", best: { index: 1, completion: "\\boxed{2}" } },
    { prompt: "Task 1", status: "found", best: { index: 2 } },
    { prompt: "Task 2", status: "failed", error: { code: "invalid_reference" } },
  ]);
});

test("group_by gathers a prompt's rows, and each prompt can have a budget of its own", async () => {
  const rows = Array.from({ length: 12 }, (_, row) => ({
    task: row % 2,
    prompt: `${row % 2}`,
    completion: `${row}`,
    reference: "10",
  }));
  const request = { dataset: await dataset(rows), verifier: "math", group_by: "task" };
  expect(await outcomes((await search(request)).id)).toMatchObject([
    { best: { index: 5, passed: true } },
    { verified: 6 },
  ]);
  const capped = await search({ ...request, prompt_budget: { max_verifications: 2 } });
  expect(capped).toMatchObject({ status: "budget_reached", verified: 4 });
});

test("a generator serves every prompt, and one that it refuses fails alone", async () => {
  const { name } = await fakes.add(platform, (received, response) =>
    received.asked === "3" ? failing(400, "Too long.")(received, response) : `${received.json.seed}`,
  );
  const prompts = Array.from({ length: 12 }, (_, index) => ({ prompt: `${index}`, reference: index }));
  const request = { prompts, verifier: "math", costs: { draw: 1, verify: 3 }, budget: { max_draws: 1000 } };
  const ended = await search({ ...request, generator: { endpoint: name, seed: 0 } });
  expect((await outcomes(ended.id)).map(({ best }) => best?.index)).toEqual(
    prompts.map((_, index) => (index === 3 ? undefined : index)),
  );
  expect(ended.prompts).toEqual({ count: 12, found: 11, failed: 1 });
});

test("a ranker that needs a whole group is refused where a shared budget would split it", async () => {
  const prompts = [0, 1].map(() => ({ prompt: "", candidates: ["1", "2", "2", "3"] }));
  const request = { prompts, ranker: { type: "math", vote: true } };
  expect(await outcomes((await search(request)).id)).toMatchObject([{ best: { index: 1 } }, { best: { index: 1 } }]);
  expect((await call("/v1/searches", { ...request, budget: { max_draws: 7 } })).body.error.param).toBe("ranker");
});

test("limits are stated", async () => {
  const rows = Array.from({ length: 10_001 }, (_, row) => ({ prompt: `${row}`, completion: "a" }));
  const tooMany = await call("/v1/searches", { dataset: await dataset(rows), verifier: "text" });
  expect([tooMany.status, tooMany.body.error.message]).toEqual([413, expect.stringContaining("10,001 prompts")]);

  const { name } = await fakes.add(platform, stalling);
  const request = { prompts: [{ prompt: "" }], generator: name, policy: "majority" };
  const running = [await start(request), await start(request), await start(request), await start(request)];
  expect((await call("/v1/searches", request)).body.error.message).toContain("4 searches of many prompts");
  for (const { id } of running) await post(`/v1/searches/${id}/cancel`);
  expect(await outcomes(running[0].id)).toMatchObject([{ status: "cancelled", best: null }]);
});
