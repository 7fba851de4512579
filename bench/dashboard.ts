// Times the dashboard in Chromium on a large dataset: how long each step takes, and how long the page cannot respond.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium, type Locator, type Page } from "playwright-core";
import { formatCount } from "../shared/limits.ts";
import { serve } from "./server.ts";
import { markdown, type Table } from "./table.ts";

const ROWS = Number(process.argv[2] ?? 100_000);
const LAST_PAGE = ROWS - 25;

function writeRows(path: string): void {
  const lines = Array.from({ length: ROWS }, (_, row) => {
    const [right, wrong] = [row + 1, row].map((sum) => `Adding one to ${row} gives the next number, ${sum}.`);
    const [chosen, rejected] = row % 5 === 0 ? [wrong, right] : [right, wrong];
    return `${JSON.stringify({ id: row, prompt: `What is ${row} + 1?`, chosen, rejected, reference: right })}\n`;
  });
  writeFileSync(path, lines.join(""));
}

async function measure(page: Page, path: string): Promise<Table> {
  const table = [["Step", "Until it is shown, ms", "Longest task, ms"]];
  let longestMs = 0;
  await page.exposeFunction("reportTask", (ms: number) => {
    longestMs = Math.max(longestMs, ms);
  });
  // The browser reports only tasks of 50 ms or more.
  await page.evaluate(`new PerformanceObserver((list) => list.getEntries().forEach((task) => reportTask(task.duration)))
    .observe({ type: "longtask" })`);
  async function step(name: string, act: () => Promise<unknown>, shown: Locator): Promise<void> {
    longestMs = 0;
    const startedAt = performance.now();
    await act();
    await shown.first().waitFor();
    const ms = formatCount(Math.round(performance.now() - startedAt));
    table.push([name, ms, longestMs === 0 ? "under 50" : `${Math.round(longestMs)}`]);
  }
  const button = (name: string): Locator => page.getByRole("button", { name, exact: true });
  const follow = (name: string): Promise<void> => page.getByRole("link", { name, exact: true }).first().click();
  const promptOf = (row: number): Locator => page.getByText(`What is ${row} + 1?`);
  async function jump(): Promise<void> {
    await page.getByLabel("Go to row").fill(`${LAST_PAGE}`);
    await page.keyboard.press("Enter");
  }
  async function start(link: string, submit: string): Promise<void> {
    await follow(link);
    await page.getByLabel("Scorer", { exact: true }).fill("text");
    await button(submit).click();
  }

  await step("Upload and read the file", () => page.getByLabel("Choose a file").setInputFiles(path), promptOf(0));
  await step("Dataset: the next page", () => button("Next").click(), promptOf(25));
  await step("Dataset: the last page", jump, promptOf(LAST_PAGE));
  await step("Dataset: open a row", () => button(`Open row ${LAST_PAGE}`).click(), page.getByRole("article"));
  await page.keyboard.press("Escape");
  await step("Run a batch, and watch it", () => start("Score in a batch", "Start batch"), button("Download results"));
  await step("Results: the next page", () => button("Next").click(), promptOf(25));
  await step("Results: the last page", jump, promptOf(LAST_PAGE));
  await follow("pairs.jsonl");
  const report = page.getByRole("heading", { name: "Cost and speed" });
  await step("Run an evaluation, and watch it", () => start("Evaluate", "Start evaluation"), report);
  await step("Evaluation: its rows", () => follow("Browse the rows"), promptOf(0));
  return table;
}

const folder = mkdtempSync(join(tmpdir(), "rewardline-bench-"));
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
const server = await serve([]);
try {
  const path = join(folder, "pairs.jsonl");
  writeRows(path);
  const page = await browser.newPage();
  page.setDefaultTimeout(600_000);
  await page.goto(`${server.url}/dashboard/datasets`);
  await page.getByLabel("API key").fill(server.key);
  await page.keyboard.press("Enter");
  await page.getByText("No datasets yet").waitFor();
  console.log(`${formatCount(ROWS)} preference pairs\n\n${markdown(await measure(page, path))}`);
} finally {
  await Promise.all([browser.close(), server.stop()]);
  rmSync(folder, { recursive: true });
}
