import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { evaluationReport } from "../../cli/reports/evaluation.tsx";
import { taskNameSchema } from "../../shared/schemas/metrics.ts";
import { evaluated } from "../support/evaluated.ts";
import { scratchFolder } from "../support/scratch.ts";
import { inspect, MARKUP, openTab } from "./browser.ts";

const folder = scratchFolder();
const scorers = [0.2, 0.5].map((edge) => (label: boolean, noise: number) => edge * Number(label) + (1 - edge) * noise);

test.each(taskNameSchema.options)(
  "a saved report of %s is styled under its own policy, and loads nothing",
  async (task) => {
    const path = join(folder, `${task}.html`);
    writeFileSync(path, evaluationReport(evaluated(task, { text: MARKUP, scorers }), { datasetName: MARKUP }));
    const page = await openTab(pathToFileURL(path).href);
    expect(await page.title()).toContain(MARKUP);
    expect(await page.evaluate(() => performance.getEntriesByType("resource").length)).toBe(0);
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.emulateMedia({ colorScheme: "dark" });
    expect(await background()).not.toBe(light);
    await page.emulateMedia({ colorScheme: "light" });
    await inspect(page, `report-${task}`);
  },
);
