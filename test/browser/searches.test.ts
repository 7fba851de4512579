import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { newCustomer } from "../support/customers.ts";
import { withJobs } from "../support/jobs.ts";
import { startPlatform } from "../support/platform.ts";
import { inspect, MARKUP, openDashboard } from "./browser.ts";

const platform = await startPlatform();
const newUser = async () => withJobs(platform.url, (await newCustomer(platform)).key);

const settings = { ranker: { type: "field", path: "rank" }, verifier: "math", costs: { draw: 1, verify: 10 } };
const candidate = (answer: number, rank: number) => ({ text: `${MARKUP} \\boxed{${answer}}`, metadata: { rank } });

const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const rowsOf = (page: Page, name: string) => page.getByRole("table", { name }).locator("tbody tr");

test("a search shows its answer, its cost against its budget, and each step that led there", async () => {
  const user = await newUser();
  const page = await openDashboard(platform.url, user.key, "/searches");
  await page.getByText("No searches yet").waitFor();
  await inspect(page, "searches-empty");

  const candidates = [candidate(1, 0.2), candidate(2, 0.9), candidate(4, 0.7), candidate(3, 0.1)];
  await user.ok("/v1/searches", {
    ...settings,
    prompt: MARKUP,
    reference: "4",
    candidates,
    policy: "fixed",
    budget: { max_cost: 100 },
  });
  await page.reload();
  await rowsOf(page, "Searches").waitFor();
  await inspect(page, "searches");
  await rowsOf(page, "Searches").getByRole("link").click();

  // Four draws, then the best fails and the second best passes.
  await expect.poll(() => rowsOf(page, "Trace").count()).toBe(6);
  expect((await rowsOf(page, "Trace").locator(".badge").allInnerTexts()).slice(3)).toEqual([
    "drawn",
    "failed",
    "passed",
  ]);
  expect(await region(page, "Budget").innerText()).toContain("24 of 100");
  expect(await region(page, "Prompt").innerText()).toContain(MARKUP);
  expect(await region(page, "Best answer").innerText()).toContain(`${MARKUP} \\boxed{4}`);
  expect(await page.locator(".chart-area .series-good circle").count()).toBe(1);
  await inspect(page, "search");

  await page.getByRole("button", { name: "Candidate 1" }).last().press("Enter");
  expect(await page.getByRole("dialog").innerText()).toMatch(/failed.*boxed\{2\}/s);
  await inspect(page, "search-candidate");
  await page.keyboard.press("Escape");

  await page.getByRole("button", { name: "Delete" }).click();
  await page.getByRole("button", { name: "Delete the search" }).click();
  await page.getByText("No searches yet").waitFor();
});

test("a trace grows while its caller posts candidates, and the search can be cancelled", async () => {
  const user = await newUser();
  const { id } = await user.ok("/v1/searches", {
    ...settings,
    prompt: "2 + 2?",
    reference: "4",
    budget: { max_draws: 50 },
  });
  const path = `/v1/searches/${id}`;
  const page = await openDashboard(platform.url, user.key, `/searches/${id}`);
  await page.getByText("Nothing has been drawn").waitFor();
  for (const round of [1, 2]) {
    const { needs } = await user.until(path, ({ status }) => status === "needs_candidates");
    const candidates = Array.from({ length: needs.candidates }, (_, index) =>
      candidate(100 * round + index, Math.sin(index + round)),
    );
    await user.ok(`${path}/candidates`, { candidates });
    await expect.poll(() => rowsOf(page, "Trace").count()).toBe(11 * round);
  }
  await page.getByText("waiting for its caller to post 10 candidates").waitFor();
  await inspect(page, "search-live");

  await page.getByRole("button", { name: "Cancel" }).click();
  await page.getByRole("button", { name: "Cancel the search" }).click();
  await page.getByText("cancelled", { exact: true }).waitFor();
  expect((await user.ok(path)).status).toBe("cancelled");
  expect(await region(page, "Best answer").innerText()).toContain("not verified");
});

test("a search over a dataset lists its prompts, each with its own trace", async () => {
  const user = await newUser();
  const rows = Array.from({ length: 30 }, (_, row) => ({
    ...{ id: MARKUP, prompt: `Number ${row} ${MARKUP}`, reference: `${row}` },
    completions: [candidate(-1, 0.9), candidate(row % 10 === 0 ? -2 : row, 0.5)],
  }));
  const { id } = await user.ok("/v1/searches", { ...settings, dataset: await user.dataset(rows) });
  const page = await openDashboard(platform.url, user.key, `/searches/${id}`);
  await page.getByText("27 of 30", { exact: true }).waitFor();
  await user.until(`/v1/searches/${id}`, ({ ended_at }) => ended_at);
  await inspect(page, "search-dataset");

  await page.getByRole("button", { name: "Next" }).click();
  await page.getByRole("link", { name: "Number 27" }).click();
  await expect.poll(() => rowsOf(page, "Trace").count()).toBe(4);
  expect(await region(page, "Best answer").innerText()).toContain("\\boxed{27}");
  await inspect(page, "search-prompt");
  await page.getByRole("link", { name: "Search", exact: true }).click();
  await expect.poll(() => rowsOf(page, "Prompts").count()).toBe(5);
});

test("a long trace is loaded only as far as it is asked for", async () => {
  const user = await newUser();
  const candidates = Array.from({ length: 1100 }, (_, index) => candidate(index, Math.sin(index)));
  const { id } = await user.ok("/v1/searches", { prompt: "Any number?", ranker: settings.ranker, candidates });
  const page = await openDashboard(platform.url, user.key, `/searches/${id}`);
  await page.getByText("975 to 999 of 1,000").waitFor();
  await page.getByRole("button", { name: "Load more" }).click();
  await page.getByText("1,075 to 1,099 of 1,100").waitFor();
  expect(await page.locator(".chart-area circle").count()).toBe(1100);
  await inspect(page, "search-long");
});

test("a search that does not exist says so", async () => {
  const page = await openDashboard(platform.url, (await newUser()).key, "/searches/search_0", { refusals: [404] });
  expect(await page.getByRole("alert").innerText()).toMatch(/search/i);
  await inspect(page, "search-missing");
});
