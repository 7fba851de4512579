import { expect, test } from "vitest";
import { newSignInLink } from "../../cli/platform/sign-in-link.ts";
import { redeemCode } from "../../edge/auth/sign-in.ts";
import type { Env } from "../../edge/env.ts";
import { isolated, startCommand } from "../support/command.ts";
import { withKey } from "../support/customers.ts";
import { filesWith, scratchFolder } from "../support/scratch.ts";

const GIVEN_KEY = "a-key-from-the-environment";
const data = scratchFolder();

async function serve(variables = {}, ...args: string[]) {
  const command = startCommand(["serve", "--port", "0", "--data", data, ...args], isolated(variables));
  const [, url, code = ""] = await command.printed(/Dashboard: (http:\S+)\/dashboard(?:#code=(\w+))? \(/);
  const redeem = (given = code) => withKey(url, given).call("/dashboard/sign-in", undefined, { method: "POST" });
  return { ...command, url, code, redeem };
}

test("a link's code gives the operator's rights once, without the operator's key, until the platform stops", async () => {
  const first = await serve({ REWARDLINE_API_KEY: GIVEN_KEY }, "--example");
  for (const wrong of ["", "0".repeat(32), GIVEN_KEY]) expect((await first.redeem(wrong)).status).toBe(401);
  expect((await withKey(first.url, first.code).call("/v1/account")).status).toBe(401);
  const answers = await Promise.all([1, 2, 3, 4].map(() => first.redeem()));
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 401, 401, 401]);
  const key = answers.find(({ status }) => status === 200)?.body.key;
  expect(key).not.toBe(GIVEN_KEY);
  await withKey(first.url, key).ok("/v1/accounts", { name: "Acme" });
  const { stdout, stderr } = await first.stop();
  for (const secret of [key, GIVEN_KEY])
    expect([(stdout + stderr).includes(secret), filesWith(secret, data)]).toEqual([false, []]);

  const second = await serve();
  expect((await withKey(second.url, key).call("/v1/account")).status).toBe(401);
  expect([(await second.redeem(first.code)).status, (await second.redeem()).status]).toEqual([401, 200]);
  await second.stop();
});

test("a code lasts an hour", async () => {
  function redeemAfter(minutes: number) {
    const { path, bindings } = newSignInLink(Date.now() - minutes * 60_000);
    return redeemCode(path.split("=")[1], { ...bindings, BLOBS: { put: async () => ({}) } } as unknown as Env);
  }
  await expect(redeemAfter(59)).resolves.toHaveProperty("key");
  await expect(redeemAfter(61)).rejects.toThrow("has expired");
});

test("a service that is given its key logs no code, and serves the dashboard under a strict policy", async () => {
  const { url, code, redeem } = await serve({ REWARDLINE_API_KEY: GIVEN_KEY });
  expect([code, (await redeem("undefined")).status]).toEqual(["", 401]);

  const home = await fetch(url);
  const page = await home.text();
  expect([home.url, await (await fetch(`${url}/dashboard/batches/any`)).text()]).toEqual([`${url}/dashboard`, page]);
  const policy = home.headers.get("content-security-policy");
  expect(policy).toMatch(/default-src 'none'.*frame-ancestors 'none'.*require-trusted-types-for 'script'/);
  expect(policy).not.toMatch(/unsafe|\*|:/);
  expect(home.headers.get("referrer-policy")).toBe("no-referrer");

  const paths = page.match(/\/dashboard\/assets\/[^"]+/g) ?? [];
  const assets = await Promise.all(paths.map((path) => fetch(url + path)));
  expect(assets.map(({ headers }) => headers.get("content-type")?.split(";")[0])).toEqual([
    "image/svg+xml",
    "text/css",
    "text/javascript",
  ]);
  // A value imported from a schema would bring in all of zod, which is larger than the dashboard.
  expect((await assets[2].text()).includes("ZodError")).toBe(false);
  for (const path of [paths[0].replace("icon.svg", "constructor"), "/dashboard/assets/old/main.js"]) {
    expect((await fetch(url + path)).status).toBe(404);
  }
});
