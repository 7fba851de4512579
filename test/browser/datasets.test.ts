import { readFileSync } from "node:fs";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { isolated, jsonLines } from "../support/command.ts";
import { newCustomer } from "../support/customers.ts";
import { startFakeEndpoints } from "../support/fake-endpoint.ts";
import { asLines, sums, withJobs } from "../support/jobs.ts";
import { startPlatform } from "../support/platform.ts";
import { button, cellsOf, figure, goTo, inspect, MARKUP, openDashboard, upload } from "./browser.ts";

const platform = await startPlatform({ env: isolated({ REWARDLINE_ALLOW_PRIVATE_ENDPOINTS: "1" }) });
const fake = await startFakeEndpoints();

async function signedIn(path: string, options = {}) {
  const { key } = await newCustomer(platform);
  return { api: withJobs(platform.url, key), page: await openDashboard(platform.url, key, path, options) };
}
const status = (page: Page, name: string) => page.locator(".page-header").getByText(name, { exact: true }).waitFor();

test("an agent's trajectory is shown with its tool calls, and a bad row with its cause", async () => {
  const { page } = await signedIn("/datasets");
  await inspect(page, "datasets-empty");
  const call = { type: "function", function: { name: "find_order", arguments: JSON.stringify({ id: MARKUP }) } };
  const messages = [
    { role: "system", content: "You help the customers of a shop." },
    { role: "user", content: "Where is my order?" },
    { role: "assistant", content: "Let me look.", tool_calls: [call] },
    { role: "tool", name: "find_order", content: MARKUP },
    { role: "assistant", content: "It arrives on Monday." },
  ];
  const long = [messages[1], { role: "assistant", content: "word ".repeat(200_000) }];
  await upload(page, "agent.jsonl", asLines([{ id: MARKUP, messages }, "{not json", { messages: long }]));
  await status(page, "ready");
  expect([await figure(page, "Rows"), await figure(page, "Bad rows")]).toEqual(["3", "1"]);
  expect((await cellsOf(page, "Rows"))[1][2]).toContain("not valid JSON");
  await inspect(page, "dataset");

  await button(page, "Open row 0").press("Enter");
  const dialog = page.getByRole("dialog");
  await dialog.getByText("It arrives on Monday.").waitFor();
  expect(await dialog.locator(".turn > .caption").allTextContents()).toEqual([
    ...["system", "user", "assistant", "tool · find_order", "assistant"],
  ]);
  expect(await dialog.locator(".tool-call .text").innerText()).toBe(call.function.arguments);
  await inspect(page, "trajectory");
  await button(page, "Next row").click();
  await button(page, "Next row").click();
  await dialog.getByText("Show more (997,000 characters left)").waitFor();
  await page.keyboard.press("Escape");
  await expect.poll(() => page.locator(":focus").getAttribute("aria-label")).toBe("Open row 0");

  await button(page, "Open row 0").click();
  await button(page, "Try in the playground").click();
  expect(JSON.parse(await page.getByLabel("Group").inputValue()).id).toBe(MARKUP);
});

test("a file whose columns are not known says so, and is read again once they are named", async () => {
  const { page, api } = await signedIn("/datasets");
  await upload(page, "übung.csv", "\uFEFFfrage;antwort\r\nWie viel?;Zwölf\r\n");
  expect(await page.getByRole("alert").innerText()).toContain("frage");
  await inspect(page, "dataset-failed");
  await button(page, "Map columns").click();
  await page.getByLabel("Prompt").fill("frage");
  await page.getByLabel("Completion", { exact: true }).fill("antwort");
  await inspect(page, "mapping");
  await page.keyboard.press("Enter");
  expect(await cellsOf(page, "Rows")).toEqual([["0", "", "Wie viel?", "Zwölf", "1"]]);

  await button(page, "Delete").click();
  await button(page, "Delete the dataset").click();
  await page.getByText("No datasets yet").waitFor();
  expect((await api.ok("/v1/datasets")).datasets).toEqual([]);
});

test("100,000 rows go up in parts, resume after a lost one, and are fetched a page at a time", async () => {
  const { page, api } = await signedIn("/datasets", { refusals: ["ERR_FAILED"] });
  const parts: string[] = [];
  page.on("request", (request) => parts.push(...(/parts\/(\d+)$/.exec(request.url())?.slice(1) ?? [])));
  await page.route("**/parts/1", (route) => route.abort(), { times: 1 });
  await upload(
    page,
    "sums.jsonl",
    asLines(sums(100_000).map((row) => ({ ...row, note: "So that it takes two parts. ".repeat(4) }))),
  );
  await button(page, "Try again").click();
  await status(page, "ready");
  expect(parts).toEqual(["0", "1", "1"]);
  expect((await api.ok("/v1/datasets")).datasets).toMatchObject([{ rows: 100_000, bad_rows: 0 }]);

  await page.getByLabel("Go to row").fill("99990");
  await page.keyboard.press("Enter");
  await button(page, "Open row 99999").waitFor();
  await page.reload();
  expect((await cellsOf(page, "Rows")).map(([, id]) => id)).toEqual(
    sums(100_000)
      .slice(-10)
      .map(({ id }) => id),
  );
  await button(page, "Previous").click();
  await button(page, "Open row 99965").waitFor();
  expect(await cellsOf(page, "Rows")).toHaveLength(25);
  await inspect(page, "dataset-large");
  await goTo(page, "Datasets");
  await inspect(page, "datasets");
});

test("a batch is estimated, stops at its cap, is resumed with a higher one, and gives its results", async () => {
  const { page, api } = await signedIn("/batches");
  await inspect(page, "batches-empty");
  const dataset = await api.dataset([...sums(60, 4), { prompt: "No reference", completion: "1" }]);
  await page.getByRole("link", { name: "New batch" }).click();
  await page.getByLabel("Dataset").selectOption(dataset);
  await page.getByLabel("Scorer").fill("math");
  await page.getByLabel("Advantage").selectOption("GRPO");
  await page.getByLabel("Spending cap").fill("1,5");
  await button(page, "Start batch").click();
  expect(await page.getByRole("alert").innerText()).toContain('"1,5" is not an amount');
  await page.getByLabel("Spending cap").fill("0");
  await button(page, "Estimate the cost").click();
  // 61 checks at 2 micro-units.
  expect(await figure(page, "Estimated cost")).toBe("0.000122");
  expect(await page.getByRole("alert").count()).toBe(0);
  await inspect(page, "batch-new");
  await button(page, "Start batch").click();
  await status(page, "paused");
  await inspect(page, "batch-paused");

  await button(page, "Resume").click();
  await page.getByLabel("Spending cap").fill("0.5");
  await button(page, "Resume the batch").click();
  await status(page, "completed");
  const figures = await Promise.all(["Passed", "Without a score", "Cost"].map((label) => figure(page, label)));
  expect(figures).toEqual(["66.7%", "1", "0.00012"]);
  await expect
    .poll(async () => (await cellsOf(page, "Results")).slice(0, 4).map((cells) => cells.at(-1)))
    .toEqual(["0", "1", "1", "0"]);
  await inspect(page, "batch");

  await button(page, "Open row 60").click();
  await page.getByRole("dialog").getByText("no score").waitFor();
  await inspect(page, "batch-row");
  await page.keyboard.press("Escape");
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download results").click()]);
  const id = page.url().split(/[/?]/)[5];
  expect(jsonLines(readFileSync(await download.path(), "utf8"))).toEqual(await api.results(id));
  await goTo(page, "Batches");
  await inspect(page, "batches");
});

test("a running batch shows its progress, and is paused, resumed, cancelled and finished", async () => {
  const { page, api } = await signedIn("/batches");
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  const endpoint = fake.serve(async ({ json }) => {
    if (Number(json.completion) >= 16) await opened;
    return { score: Number(json.completion) };
  });
  await api.ok("/v1/endpoints", { name: endpoint.name, url: endpoint.url, max_concurrency: 64, timeout_ms: 600_000 });
  const dataset = await api.dataset(
    Array.from({ length: 40 }, (_, row) => ({ prompt: `${row}`, completion: `${row}` })),
  );
  const { id } = await api.ok("/v1/batches", { dataset, scorer: { type: "remote", endpoint: endpoint.name } });
  await page.goto(`${platform.url}/dashboard/batches/${id}`);
  await page.getByText("16 of 40 rows").waitFor();
  await expect.poll(async () => (await cellsOf(page, "Results")).length).toBe(16);
  await inspect(page, "batch-running");

  await button(page, "Pause").click();
  await status(page, "paused");
  await button(page, "Resume").click();
  await status(page, "running");
  await button(page, "Cancel").click();
  await button(page, "Cancel the batch").click();
  await expect.poll(() => figure(page, "Without a score")).toBe("24");
  open();
  await button(page, "Score the rest").click();
  await status(page, "completed");
  expect(await figure(page, "Mean score")).toBe("19.5");
  await expect.poll(async () => (await cellsOf(page, "Results"))[24]?.at(-1)).toBe("24");
});
