import { Miniflare } from "miniflare";
import { expect, test } from "vitest";
import { setV8Flags } from "../../cli/platform/v8-flags.ts";

async function typeOfGc(padding: number) {
  const script = `export default { fetch: () => new Response(typeof gc) }; // ${"x".repeat(padding)}`;
  const miniflare = new Miniflare({ modules: true, script, cf: false });
  try {
    return await (await miniflare.dispatchFetch("http://localhost")).text();
  } finally {
    await miniflare.dispose();
  }
}

test("flags reach the V8 in workerd, whatever the size of its config", async () => {
  expect(await typeOfGc(0)).toBe("undefined");
  setV8Flags(["--gc-global", "--expose-gc"]);
  for (const padding of [0, 5000, 3_000_000]) expect(await typeOfGc(padding)).toBe("function");
});
