import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { startPlatform } from "../support/platform.ts";

test("the reference page works in a browser, and loads nothing else", async () => {
  const { url } = await startPlatform();
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const requested: string[] = [];
  page.on("request", (request) => requested.push(request.url()));
  await page.goto(`${url}/docs`);

  expect(await page.getByRole("heading", { name: "POST /v1/score", exact: true }).isVisible()).toBe(true);
  const targets = await page.locator('a[href^="#"]').evaluateAll((links) => links.map((link) => link.hash));
  for (const target of new Set(targets)) expect(await page.locator(target).count(), target).toBe(1);
  await page.getByRole("link", { name: "ModelScorer" }).first().click();
  expect(await page.locator(":target ~ table").first().innerText()).toContain("truncate");
  expect(requested).toEqual([`${url}/docs`]);
});
