import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { chromium, type Page } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";

/** For every text field. Were it ever read as markup, it would add an element, make a request and run a script. */
export const MARKUP = `<img id="injected" src="/injected" onerror="alert(1)"></textarea><script>alert(2)</script>&amp;'`;

const WIDE = { width: 1280, height: 800 };
const NARROW = { width: 390, height: 800 };

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
afterAll(() => browser.close());

/**
 * A tab in a new profile. Its test fails at a console error, an alert or a request to another origin. The browser
 * logs each refused request as an error, so a test that causes one names its status in `refusals`.
 */
export async function openTab(url: string, { refusals = [] as (number | string)[] } = {}): Promise<Page> {
  const context = await browser.newContext({ viewport: WIDE, timezoneId: "UTC" });
  context.setDefaultTimeout(30_000);
  const problems: string[] = [];
  const isExpected = (text: string) =>
    text.startsWith("Failed to load resource") && refusals.some((refusal) => text.includes(`${refusal}`));
  context.on("console", (message) => {
    if (message.type() === "error" && !isExpected(message.text())) problems.push(message.text());
  });
  context.on("weberror", (failure) => problems.push(`${failure.error().stack}`));
  context.on("dialog", (dialog) => {
    problems.push(`A script ran: ${dialog.message()}`);
    void dialog.dismiss();
  });
  context.on("request", (request) => {
    const { origin, pathname } = new URL(request.url());
    if (origin !== new URL(url).origin || pathname === "/injected") problems.push(`Requested ${request.url()}`);
  });
  onTestFinished(async () => {
    await context.close();
    expect(problems).toEqual([]);
  });
  const page = await context.newPage();
  await page.goto(url);
  return page;
}

/** Signs in through the form, at a path of the dashboard such as `/batches`. */
export async function openDashboard(url: string, key: string, path = "", options = {}): Promise<Page> {
  const page = await openTab(`${url}/dashboard${path}`, options);
  await page.getByLabel("API key").fill(key);
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.getByRole("navigation", { name: "Main" }).waitFor();
  return page;
}

/** Follows a link in the sidebar. */
export async function goTo(page: Page, name: string): Promise<void> {
  await page.getByRole("navigation", { name: "Main" }).getByRole("link", { name }).click();
  await page.getByRole("heading", { level: 1, name }).waitFor();
}

export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

/** The headline figure with this label. */
export function figure(page: Page, label: string): Promise<string> {
  return page.locator(`.stats dt:text-is("${label}") + dd`).innerText();
}

/** The texts of a table's body, once it is there. */
export function cellsOf(page: Page, name: string): Promise<string[][]> {
  return page
    .getByRole("table", { name, exact: true })
    .evaluate(({ tBodies }: HTMLTableElement) =>
      [...tBodies[0].rows].map(({ cells }) => [...cells].map((cell) => cell.textContent as string)),
    );
}

/** On the page of datasets. */
export function upload(page: Page, name: string, content: string): Promise<void> {
  return page.getByLabel("Choose a file").setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(content) });
}

/**
 * Waits for the page to load, and checks that no text became an element and that it fits a narrow screen. With
 * SCREENSHOTS set to a folder, it saves the page there: light, dark and narrow.
 */
export async function inspect(page: Page, name: string): Promise<void> {
  await page.locator("h1").waitFor();
  await expect.poll(() => page.getByRole("status", { name: "Loading" }).count()).toBe(0);
  expect(await page.locator("#injected").count(), name).toBe(0);
  const folder = process.env.SCREENSHOTS;
  async function save(look: string): Promise<void> {
    if (!folder) return;
    mkdirSync(folder, { recursive: true });
    const fullPage = (await page.locator("dialog").count()) === 0;
    if (fullPage) await page.evaluate(() => scrollTo(0, 0));
    await page.mouse.move(0, 0);
    await page.screenshot({ path: join(folder, `${name}-${look}.png`), fullPage, animations: "disabled" });
  }
  await save("light");
  await page.emulateMedia({ colorScheme: "dark" });
  await save("dark");
  await page.emulateMedia({ colorScheme: "light" });
  await page.setViewportSize(NARROW);
  await save("narrow");
  expect(await page.evaluate(() => document.documentElement.scrollWidth), name).toBeLessThanOrEqual(NARROW.width);
  await page.setViewportSize(WIDE);
}
