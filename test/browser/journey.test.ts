import { expect, test } from "vitest";
import { isolated, startCommand } from "../support/command.ts";
import { asLines } from "../support/jobs.ts";
import { scratchFolder } from "../support/scratch.ts";
import { button, cellsOf, figure, goTo, inspect, MARKUP, openTab, upload } from "./browser.ts";

const serving = startCommand(["serve", "--port", "0", "--data", scratchFolder()], isolated());
const [, link] = await serving.printed(/Dashboard: (\S+)/);

/** Of twenty pairs, `text` prefers the chosen answer in the fifteen where that is the reference. */
const PAIRS = Array.from({ length: 20 }, (_, row) => {
  const [chosen, rejected] = [`${MARKUP} chosen ${row}`, `${MARKUP} rejected ${row}`];
  const reference = row % 4 === 0 ? rejected : chosen;
  return { id: `${MARKUP}${row}`, prompt: `${MARKUP} asked ${row}`, chosen, rejected, reference, subset: MARKUP };
});

test("from the printed link, through an upload, an evaluation and its report, to the charge", async () => {
  const page = await openTab(link);
  await goTo(page, "Accounts");
  await button(page, "New account").click();
  await page.getByLabel("Name").fill(MARKUP);
  await button(page, "Create the account").click();
  const key = await page.locator(".secret").innerText();
  await button(page, "Done").click();
  await button(page, "Credit or debit").click();
  await page.getByLabel("Amount").fill("5");
  for (const label of ["Reference", "Note"]) await page.getByLabel(label).fill(MARKUP);
  await button(page, "Enter in the ledger").click();
  await expect.poll(() => figure(page, "Balance")).toBe("5.00");
  await button(page, "Sign out").click();

  await page.getByLabel("API key").fill(key);
  await button(page, "Sign in").click();
  await goTo(page, "Datasets");
  const name = `${MARKUP}.jsonl`;
  await upload(page, name, asLines(PAIRS));
  expect((await cellsOf(page, "Rows"))[3]).toEqual(["3", PAIRS[3].id, PAIRS[3].prompt, PAIRS[3].chosen, "2"]);
  expect(await page.getByRole("heading", { level: 1 }).innerText()).toBe(name);
  await inspect(page, "journey-dataset");

  await page.getByRole("link", { name: "Evaluate" }).click();
  const scorer = { type: "recipe", about: MARKUP, components: { same: "text" } };
  await page.getByLabel("Scorer", { exact: true }).fill(JSON.stringify(scorer));
  await button(page, "Estimate the cost").click();
  // 40 checks at 2 micro-units.
  expect(await figure(page, "Estimated cost")).toBe("0.00008");
  await inspect(page, "journey-estimate");
  await button(page, "Start evaluation").click();
  await page.getByRole("heading", { name: "Cost and speed" }).waitFor();
  const report = page.url();
  expect(await page.locator(".report-figures").first().innerText()).toMatch(/Accuracy\s+75\.0%/);
  await inspect(page, "journey-report");
  await page.getByRole("link", { name: "Browse the rows" }).click();
  await page.getByText(PAIRS[4].prompt).waitFor();
  await inspect(page, "journey-rows");

  await goTo(page, "Usage");
  expect([await figure(page, "Spent"), await figure(page, "Balance")]).toEqual(["0.00008", "4.99992"]);
  // There is a charge for each shard.
  const [credit, ...charges] = (await cellsOf(page, "Ledger")).reverse();
  expect(credit[2]).toBe(`${MARKUP} · ${MARKUP}`);
  expect(charges.reduce((sum, cells) => sum + Number(cells[4]), 0)).toBeCloseTo(-0.00008, 9);
  await inspect(page, "journey-usage");
  await page.getByRole("table", { name: "Ledger" }).getByRole("link").first().click();
  expect(page.url()).toBe(report);
});
