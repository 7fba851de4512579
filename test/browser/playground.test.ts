import { resolve } from "node:path";
import type { Locator } from "playwright-core";
import { expect, test } from "vitest";
import { newCustomer } from "../support/customers.ts";
import { KEY, startPlatform } from "../support/platform.ts";
import { button, goTo, inspect, MARKUP, openDashboard } from "./browser.ts";

const platform = await startPlatform();
const PRM = resolve("examples/toy-prm");

const scoresIn = async (results: Locator) =>
  (await results.locator(".score strong").evaluateAll((all) => all.map(({ title }) => title))).map(Number);

test("the examples score as they come, and a recipe's components are broken out", async () => {
  const page = await openDashboard(platform.url, KEY);
  const results = page.getByRole("region", { name: "Results" });
  await inspect(page, "playground-empty");
  for (const [example, scores] of [
    ["Math", [1, 0]],
    ["Tool calls", [1, 0]],
    ["Recipe", [1, 0.9, 0.1]],
  ] as const) {
    await page.getByLabel("Examples").selectOption(example);
    await button(page, "Score").click();
    await expect.poll(() => results.getByText("edited since").count()).toBe(0);
    await expect.poll(() => scoresIn(results)).toEqual(scores);
    await inspect(page, `playground-${example}`);
  }
  const components = await results.getByRole("table", { name: "Components" }).locator("tbody").allInnerTexts();
  expect(components).toEqual(["correct\t1\nboxed\t1", "correct\t1\nboxed\t0", "correct\t0\nboxed\t1"]);
});

test.for([
  ["a model", PRM],
  ["a recipe", JSON.stringify({ type: "recipe", components: { prm: PRM }, formula: "prm", steps: "prm.steps" })],
])("the steps of %s are coloured in place, a wrong one redder than a right one", async ([name, scorer]) => {
  const page = await openDashboard(platform.url, KEY);
  await page.getByLabel("Examples").selectOption("Steps, for a process reward model");
  await page.getByLabel("Scorer").fill(scorer);
  await page.getByLabel("Prompt").press("Control+Enter");
  const steps = page.getByRole("article", { name: "Completion 2" }).locator(".step");
  await steps.first().waitFor();

  const texts = ["4 + 3 = 7", "7 * 6 = 48", "48 - 9 = 39", "39 + 5 = 44"];
  const [expected] = await platform.results(PRM, "Compute (4 + 3) * 6 - 9 + 5.", [{ steps: texts }]);
  expect(await steps.locator(".text").allInnerTexts()).toEqual(texts);
  const shown = (await steps.locator(".step-score").allInnerTexts()).map(Number);
  expect(shown).toEqual(expected.steps?.map((score) => expect.closeTo(score, 2)));
  const hues = await steps.evaluateAll((all) => all.map((step) => getComputedStyle(step).borderLeftColor));
  const [right, wrong] = hues.map((color) => Number(/([\d.]+)\)$/.exec(color)?.[1]));
  expect([right > 120, wrong < 60]).toEqual([true, true]);
  await inspect(page, `playground-steps of ${name}`);
});

test("markup stays text, a failure shows no number, and a refusal says why", async () => {
  const page = await openDashboard(platform.url, KEY, "", { refusals: [400] });
  const results = page.getByRole("region", { name: "Results" });
  const score = button(page, "Score");
  await page.getByRole("button", { name: "Add a completion" }).click();
  await page.getByRole("button", { name: "Remove completion 1" }).click();
  for (const name of ["Scorer", "Prompt", "Reference", "Completion 1"]) {
    await page.getByLabel(name, { exact: true }).fill(MARKUP);
  }
  await score.click();
  expect(await page.getByRole("alert").innerText()).toContain("req_");
  await page.getByLabel("Scorer").fill("{text");
  await score.click();
  await page.getByText("Scorer: this is not JSON.").waitFor();

  await page.getByLabel("Scorer").fill("text");
  await score.click();
  await expect.poll(() => scoresIn(results)).toEqual([1, 0]);
  expect(await results.locator(".text").first().innerText()).toBe(MARKUP);
  await inspect(page, "playground-markup");

  await page.getByLabel("Reference").fill("");
  await score.click();
  await results.getByText("no score").first().waitFor();
  expect(await scoresIn(results)).toEqual([]);
  await inspect(page, "playground-failure");

  await goTo(page, "Keys");
  await page.goBack();
  expect(await page.getByLabel("Prompt").inputValue()).toBe(MARKUP);
});

test("a request whose answer was lost is charged once when it is sent again", async () => {
  const customer = await newCustomer(platform, 100);
  const page = await openDashboard(platform.url, customer.key, "", { refusals: ["ERR_FAILED"] });
  await page.route("**/v1/score", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await button(page, "Score").click();
  await page.getByText("The platform did not answer.").waitFor();
  await page.keyboard.press("Enter");
  await page.getByText("cost 0.000004").waitFor();
  expect((await customer.balance()).balance_micros).toBe(96);
});

test("the keyboard skips the sidebar, a theme is kept, and a narrow screen has a menu", async () => {
  const page = await openDashboard(platform.url, KEY);
  await page.getByLabel("Theme").selectOption("Dark");
  await page.reload();
  await page.getByLabel("Prompt").waitFor();
  expect(await page.evaluate(() => getComputedStyle(document.documentElement).colorScheme)).toBe("dark");
  for (const key of ["Tab", "Enter", "Tab"]) await page.keyboard.press(key);
  expect(await page.locator(":focus").getAttribute("aria-label")).toBe("Examples");

  await page.setViewportSize({ width: 390, height: 800 });
  await page.getByRole("button", { name: "Menu" }).click();
  await goTo(page, "Batches");
  await page.getByRole("navigation", { name: "Main" }).waitFor({ state: "hidden" });
  expect(await page.title()).toBe("Batches · Rewardline");
});
