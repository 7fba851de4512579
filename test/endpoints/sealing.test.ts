import { createDecipheriv } from "node:crypto";
import { expect, test } from "vitest";
import { seal, unseal } from "../../edge/db/sealing.ts";

const KEY = "0f".repeat(32);
const binding = { account: "a", name: "n", url: "https://example.com/" };

test("a secret is sealed by AES-256-GCM, with a new nonce each time", async () => {
  const sealed = await seal("secret", binding, KEY);
  const bytes = Buffer.from(sealed, "base64");
  const cipher = createDecipheriv("aes-256-gcm", Buffer.from(KEY, "hex"), bytes.subarray(0, 12));
  cipher.setAAD(Buffer.from('["a","n","https://example.com/"]')).setAuthTag(bytes.subarray(-16));
  expect(`${cipher.update(bytes.subarray(12, -16))}${cipher.final()}`).toBe("secret");
  expect(await seal("secret", binding, KEY)).not.toBe(sealed);
});

test("it opens only with its own key, account, name and URL", async () => {
  const sealed = await seal("secret", binding, KEY);
  expect(await unseal(sealed, binding, KEY)).toBe("secret");
  expect(await unseal(sealed, binding, "1f".repeat(32))).toBeUndefined();
  for (const field of Object.keys(binding))
    expect(await unseal(sealed, { ...binding, [field]: "x" }, KEY)).toBeUndefined();
  await expect(seal("secret", binding, undefined)).rejects.toThrow("SEALING_KEY");
});
