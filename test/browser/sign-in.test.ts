import { expect, test } from "vitest";
import { isolated, startCommand } from "../support/command.ts";
import { withKey } from "../support/customers.ts";
import { scratchFolder } from "../support/scratch.ts";
import { inspect, openDashboard, openTab } from "./browser.ts";

const serving = startCommand(["serve", "--port", "0", "--data", scratchFolder()], isolated());
const [, link, url, code] = await serving.printed(/Dashboard: ((http:\S+)\/dashboard#code=(\w+))/);
const [, operatorKey] = await serving.printed(/Operator key: (\w+)/);
const operator = withKey(url, operatorKey);
const navigation = { name: "Main" };

test("the printed link signs in once, and leaves its code and the key nowhere", async () => {
  const page = await openTab(`${url}/dashboard`);
  const requests: string[] = [];
  page.on("request", (request) => requests.push(`${request.url()} ${request.headers().referer ?? ""}`));
  await page.goto(`${url}/docs`);
  await page.goto(link);
  await page.getByRole("link", { name: "Accounts" }).waitFor();
  expect(page.url()).toBe(`${url}/dashboard`);
  expect(requests.join()).not.toMatch(new RegExp(`${code}|rl_`));
  expect(await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]))).not.toContain(operatorKey);

  const second = await page.context().newPage();
  await second.goto(`${url}/dashboard/keys`);
  await second.getByRole("button", { name: "Sign out" }).click();
  await page.getByRole("heading", { name: "Sign in" }).waitFor();

  const stranger = await openTab(link, { refusals: [401] });
  await stranger.getByText("This link has been used or has expired.").waitFor();
  expect(await stranger.getByRole("navigation", navigation).count()).toBe(0);
  await inspect(stranger, "sign-in");
});

test("a wrong key is refused, and a key that is revoked signs its tab out", async () => {
  const stranger = await openTab(url, { refusals: [401] });
  await stranger.getByLabel("API key").fill("rl_wrong");
  await stranger.keyboard.press("Enter");
  expect(await stranger.getByRole("alert").innerText()).toContain("This key is not known");

  const { key, keyId } = await operator.newKey();
  const page = await openDashboard(url, key, "", { refusals: [401] });
  expect(await page.evaluate(() => localStorage.length)).toBe(0);
  // A page that is still loading would meet the refusal first, and its notice would not outlast a reload.
  await page.goto(`${url}/docs`);
  expect(await page.evaluate(() => sessionStorage.length)).toBe(1);
  await operator.ok(`/v1/keys/${keyId}`, undefined, { method: "DELETE" });
  await page.goto(`${url}/dashboard`);
  await page.getByText("That sign-in no longer works").waitFor();
  expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
});
