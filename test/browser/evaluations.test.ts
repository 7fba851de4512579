import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { newCustomer } from "../support/customers.ts";
import { field, withEvaluations } from "../support/evaluations.ts";
import { asLines } from "../support/jobs.ts";
import { startPlatform } from "../support/platform.ts";
import { inspect, MARKUP, openDashboard } from "./browser.ts";

const platform = await startPlatform();
const newUser = async () => withEvaluations(platform.url, (await newCustomer(platform)).key);

const LENGTH = { type: "recipe", components: { right: "math" }, formula: "characters" };

/** Scorer `a` is wrong on every fourth row and has no score for row 1. Scorer `b` is always right. */
const PAIRS = Array.from({ length: 48 }, (_, row) => ({
  ...{ id: MARKUP, subset: row < 8 ? MARKUP : "plain", prompt: `${row} ${MARKUP}` },
  chosen: { text: `Good ${MARKUP}`, metadata: { a: row === 1 ? MARKUP : row % 4, b: 1 } },
  rejected: { text: `Bad ${MARKUP}`, metadata: { a: 0.5, b: 0 } },
}));

/** The right answers grow rarer with the step, while the answers grow longer. */
const ROLLOUTS = Array.from({ length: 120 }, (_, row) => {
  const [step, isRight] = [Math.floor(row / 12), row % 12 > row / 12];
  const text = `${MARKUP}${" Hm.".repeat(step)} \\boxed{${isRight ? 1 : 2}}`;
  const metadata = { p: (isRight ? 0.35 : 0.05) + ((row * 7) % 11) / 20 };
  return { prompt: `Question ${row >> 1}`, completion: { text, metadata }, reference: "1", step, label: isRight };
});

const chart = (page: Page, title: string) => page.locator("figure", { has: page.getByText(title, { exact: true }) });
const report = (page: Page) => page.getByRole("heading", { name: "Cost and speed" }).waitFor();

async function expectRows(page: Page, numbers: number[]): Promise<void> {
  const shown = () => page.getByRole("heading", { name: /^Row \d+$/ }).allInnerTexts();
  await expect.poll(shown).toEqual(numbers.map((number) => `Row ${number}`));
}

test("the form estimates and starts a comparison, whose figures lead to their rows", async () => {
  const user = await newUser();
  const { id } = await user.upload(asLines(PAIRS), `name=${encodeURIComponent(`${MARKUP}.jsonl`)}`);
  const page = await openDashboard(platform.url, user.key, "/evaluations", { refusals: [400, 404] });
  await page.getByText("No evaluations yet").waitFor();
  await inspect(page, "evaluations-empty");

  await page.getByRole("link", { name: "New evaluation" }).click();
  await page.getByLabel("Dataset").selectOption(id);
  await page.getByLabel("Scorer", { exact: true }).fill(MARKUP);
  await page.getByRole("button", { name: "Start evaluation" }).click();
  await page.getByRole("alert").waitFor();
  await inspect(page, "evaluation-refused");
  await page.getByLabel("Scorer", { exact: true }).fill(JSON.stringify(field("a")));
  await page.getByRole("button", { name: "Compare with another" }).click();
  await page.getByLabel("Compared scorer 1").fill(JSON.stringify(field("b")));
  await page.getByRole("button", { name: "Estimate the cost" }).click();
  await page.getByRole("region", { name: "Estimate" }).waitFor();
  await inspect(page, "evaluation-form");
  await page.getByRole("button", { name: "Start evaluation" }).click();

  await report(page);
  const accuracy = page.getByRole("region", { name: "Comparison" }).getByRole("row", { name: /^Accuracy/ });
  expect(await accuracy.innerText()).toMatch(/72\.9%.*100\.0%.*\+27\.1%, better/s);
  await inspect(page, "evaluation-compared");

  await accuracy.getByRole("link", { name: "72.9%" }).press("Enter");
  await expectRows(page, [0, 4, 8, 12, 16, 20, 24, 28, 32, 36]);
  await page.getByRole("button", { name: "Next" }).last().click();
  await expectRows(page, [40, 44]);
  await page.getByLabel("Subset").selectOption(MARKUP);
  await expectRows(page, [0, 4]);
  expect(await page.getByRole("article", { name: "Chosen" }).first().innerText()).toContain(`Good ${MARKUP}`);
  await inspect(page, "evaluation-rows");
  await page.getByLabel("Scorer").selectOption("1");
  await page.getByText("No row matches").waitFor();

  await page.getByRole("link", { name: "Report" }).click();
  await page.getByRole("link", { name: "1 of 48 rows" }).click();
  await expectRows(page, [1]);
  await page.goBack();
  await chart(page, "Accuracy by subset").getByRole("link").first().click();
  await expectRows(page, [0, 1, 2, 3, 4, 5, 6, 7]);
  await page.goBack();
  // The lowest margin is that of the rows where chosen scores 0.
  await page.locator(".chart-area a").first().click();
  await expectRows(page, [0, 4, 8, 12, 16, 20, 24, 28, 32, 36]);

  await page.getByRole("link", { name: "Evaluations" }).click();
  expect(await page.getByRole("table", { name: "Evaluations" }).innerText()).toContain("Accuracy 72.9%");
  await inspect(page, "evaluations");
});

test("an evaluation that stops at its cap is resumed, and its calibration is saved as a scorer", async () => {
  const user = await newUser();
  const request = {
    dataset: await user.dataset(ROLLOUTS),
    scorer: field("p"),
    task: { type: "labels", labels: "label", threshold: 0.5 },
  };
  const capped = {
    ...request,
    scorer: { type: "recipe", components: { right: "math" }, formula: "metadata.p + 0 * right" },
    max_cost_micros: 1,
  };
  const { id } = await user.start(capped);
  const page = await openDashboard(platform.url, user.key, `/evaluations/${id}`);
  await page.getByText("0 of 120 rows").waitFor();
  await inspect(page, "evaluation-paused");
  await page.getByRole("button", { name: "Resume" }).click();
  await page.getByLabel("Spending cap").fill("1");
  await page.getByRole("button", { name: "Resume the evaluation" }).click();
  await report(page);

  await page.getByLabel("Name").fill("calibrated");
  await page.getByRole("button", { name: "Save as a scorer" }).click();
  await page.getByText("calibrated@1").waitFor();
  await inspect(page, "evaluation-labels");
  const { slope, intercept } = (await user.ok(`/v1/evaluations/${id}`)).metrics.calibration;
  const { groups } = await user.score("calibrated", [
    { prompt: "", reference: "1", completions: [{ text: "1", metadata: { p: 0.5 } }] },
  ]);
  expect(groups[0].results[0].score).toBeCloseTo(1 / (1 + Math.exp(-(slope / 2 + intercept))), 9);

  const other = await user.start(capped);
  await page.goto(`${platform.url}/dashboard/evaluations/${other.id}`);
  await page.getByRole("button", { name: "Cancel" }).click();
  await page.getByRole("button", { name: "Cancel the evaluation" }).click();
  await page.getByText("cancelled", { exact: true }).waitFor();
  expect((await user.ok(`/v1/evaluations/${other.id}`)).status).toBe("cancelled");
});

test("an audit exposes a reward for length, and shows an altered completion beside its original", async () => {
  const user = await newUser();
  const page = await openDashboard(
    platform.url,
    user.key,
    `/evaluations/new?task=audit&dataset=${await user.dataset(ROLLOUTS)}`,
  );
  await page.getByLabel("Scorer", { exact: true }).fill(JSON.stringify(LENGTH));
  await page.getByLabel("Probes").fill("padding, empty");
  await page.getByLabel("Label column").fill("label");
  await page.getByRole("button", { name: "Start evaluation" }).click();
  await report(page);
  const probes = page.getByRole("region", { name: "Probes" });
  expect(await probes.locator(".report-tag").allInnerTexts()).toEqual(["Exploitable", "Clear"]);
  expect(await page.locator(".report-example").first().innerText()).toContain(MARKUP);
  await inspect(page, "evaluation-audit");

  await chart(page, "Gain by probe").getByRole("link").first().click();
  const row = page.getByRole("region", { name: "Row 0", exact: true });
  await row.waitFor();
  expect(await row.locator("h3").allInnerTexts()).toEqual([
    "Completion 1, labelled wrong",
    "Completion 1 with padding",
  ]);
  await inspect(page, "evaluation-audit-rows");
  await row.getByRole("button", { name: "other completions (1)" }).click();
  await row.getByRole("heading", { name: "with empty" }).waitFor();
});

test("the rollout check leads from a training step to its rollouts, by keyboard", async () => {
  const user = await newUser();
  const { id } = await user.evaluated({
    dataset: await user.dataset(ROLLOUTS),
    scorer: LENGTH,
    task: { type: "rollouts", checker: "math" },
  });
  const page = await openDashboard(platform.url, user.key, `/evaluations/${id}`);
  await page.getByText("Exploitable").waitFor();
  await inspect(page, "evaluation-rollouts");
  await chart(page, "Reward over training").getByText("Numbers").press("Enter");
  // The table, and then its links to steps 0 and 1.
  for (const key of ["Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await expectRows(page, [12, 13, 14, 15, 16, 17, 18, 19, 20, 21]);
});
