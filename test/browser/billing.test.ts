import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { afterAll, expect, test } from "vitest";
import { isolated } from "../support/command.ts";
import { checks, newCustomer, withKey } from "../support/customers.ts";
import { startFakeStripe } from "../support/fake-stripe.ts";
import { KEY, startPlatform } from "../support/platform.ts";
import { button, cellsOf, figure, goTo, inspect, MARKUP, openDashboard } from "./browser.ts";

const stripe = await startFakeStripe();
afterAll(stripe.close);
const platform = await startPlatform({ env: isolated(stripe.variables) });
const operator = withKey(platform.url, KEY);

test("the operator makes an account, credits it, limits it and suspends it", async () => {
  const page = await openDashboard(platform.url, KEY, "/accounts");
  await inspect(page, "accounts-empty");
  await button(page, "New account").click();
  await page.keyboard.insertText(MARKUP);
  await page.keyboard.press("Enter");
  const customer = withKey(platform.url, await page.locator(".secret").innerText());
  await inspect(page, "secret");
  await button(page, "Done").click();

  await button(page, "Credit or debit").click();
  await page.getByLabel("Amount").fill("20.000001");
  await page.getByLabel("Reference").fill("invoice 7");
  await page.getByLabel("Note").fill(MARKUP);
  await inspect(page, "transfer");
  await button(page, "Enter in the ledger").click();
  await expect.poll(() => figure(page, "Balance")).toBe("20.000001");
  expect((await cellsOf(page, "Ledger"))[0]).toContain(`${MARKUP} · invoice 7`);
  expect((await customer.balance()).balance_micros).toBe(20_000_001);

  await button(page, "Settings").click();
  await page.getByLabel("Requests at once").fill("3");
  await button(page, "Change the settings").click();
  await button(page, "Suspend").click();
  await button(page, "Suspend the account").click();
  await button(page, "Resume").waitFor();
  expect(await customer.ok("/v1/account")).toMatchObject({ name: MARKUP, max_concurrency: 3, suspended: true });
  await inspect(page, "account");

  await newCustomer(platform);
  await goTo(page, "Accounts");
  expect(await cellsOf(page, "Accounts")).toHaveLength(2);
  await inspect(page, "accounts");
  await page.getByLabel("Find an account").fill("acme");
  await expect.poll(async () => (await cellsOf(page, "Accounts")).map(([name]) => name)).toEqual(["Acme"]);

  const own = await openDashboard(platform.url, customer.key, "/accounts");
  await own.getByText("There is no such page").waitFor();
  await own.getByText("This account is suspended.").waitFor();
  await inspect(own, "not-found");
});

test("the operator pulls a model, offers it, sets a price and withdraws it", async () => {
  const page = await openDashboard(platform.url, KEY, "/models");
  const model = resolve("examples/toy-prm");
  await page.getByLabel("Model", { exact: true }).fill(model);
  await button(page, "Pull").click();
  await button(page, "Offer").waitFor();
  await inspect(page, "models");
  await button(page, "Offer").click();
  await page.getByLabel("Sold as").fill("acme/steps");
  await page.getByLabel("Tokens", { exact: true }).fill("0.2");
  await inspect(page, "offer");
  await button(page, "Put on offer").click();

  await button(page, "Change").click();
  await page.getByLabel("Endpoint calls").fill("12.5");
  await button(page, "Set prices").click();
  await page.getByRole("cell", { name: "12.50" }).waitFor();
  expect(await operator.ok("/v1/prices")).toMatchObject({
    prices: { input_tokens: 50_000, checks: 2_000_000, endpoint_calls: 12_500_000 },
    models: [{ name: "acme/steps", model, input_tokens: 200_000, cached_tokens: 10_000 }],
  });
  await inspect(page, "prices");
  await button(page, "Withdraw").click();
  await button(page, "Withdraw the model").click();
  await page.getByText("No model is on offer").waitFor();
});

test("a customer makes a key, sees what it spent, and revokes it", async () => {
  const customer = await newCustomer(platform);
  const page = await openDashboard(platform.url, customer.key, "/keys");
  await button(page, "New key").click();
  await page.getByLabel("Name").fill(MARKUP);
  await page.getByLabel("Scope").selectOption("score");
  await page.getByLabel("Spending cap").fill("0.5");
  await page.getByLabel("Expires").fill("2099-01-31");
  await inspect(page, "key-new");
  await button(page, "Make a key").click();
  const trainer = withKey(platform.url, await page.locator(".secret").innerText());
  await page.keyboard.press("Escape");
  await trainer.ok("/v1/score", checks(150));

  await goTo(page, "Usage");
  expect([await figure(page, "Balance"), await figure(page, "Spent")]).toEqual(["0.9997", "0.0003"]);
  expect(await cellsOf(page, "Usage by key")).toEqual([[MARKUP, "150", "0", "0.0003"]]);
  await inspect(page, "usage");
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download CSV").click()]);
  expect(readFileSync(await download.path(), "utf8")).toBe((await customer.call("/v1/usage?format=csv")).text);

  await goTo(page, "Keys");
  const [made] = await cellsOf(page, "Keys");
  expect(made.slice(2, 6)).toEqual(["score", "active", expect.stringContaining("Jan 31, 2099"), "0.0003 of 0.50"]);
  expect(await page.content()).not.toContain(trainer.key);
  await inspect(page, "keys");
  await button(page, "Revoke").first().click();
  await inspect(page, "confirm");
  await button(page, "Revoke the key").click();
  await page.getByText("revoked").waitFor();
  expect((await trainer.call("/v1/score", checks(1))).status).toBe(401);
});

test("a top-up leads to the payment page, which leads back", async () => {
  const page = await openDashboard(platform.url, (await newCustomer(platform, 0)).key, "/usage");
  await inspect(page, "usage-empty");
  const url = `${platform.url}/stripe/thanks`;
  stripe.nextReplies.push({ status: 200, body: { id: "cs_test_1", url, expires_at: 4e9 } });
  await button(page, "Top up").click();
  await page.getByLabel("Amount").fill("20");
  await button(page, "Buy credit").click();
  await page.waitForURL(url);
  const back = `${platform.url}/dashboard/usage`;
  expect(stripe.requests.at(-1)?.fields).toMatchObject({
    "line_items[0][price_data][unit_amount]": "2000",
    success_url: back,
  });
});

test("a page that cannot be loaded says why, and loads when it is tried again", async () => {
  const page = await openDashboard(platform.url, KEY, "", { refusals: ["ERR_FAILED"] });
  await page.route("**/v1/prices", (route) => route.abort(), { times: 1 });
  await goTo(page, "Prices");
  expect(await page.getByRole("alert").innerText()).toContain("The platform did not answer.");
  await inspect(page, "error");
  await button(page, "Try again").click();
  expect(await cellsOf(page, "General prices")).toHaveLength(5);
});
