import { expect, test } from "vitest";
import { chooseDevice, hasCudaProvider } from "../../gpu-workers/engine/device.ts";

const quiet = () => expect.unreachable();

test("the CPU is taken when it is asked for", async () => {
  expect(await chooseDevice("cpu", quiet)).toBe("cpu");
});

test.skipIf(hasCudaProvider())("without CUDA, auto takes the CPU, and cuda is an error with the remedy", async () => {
  expect(await chooseDevice("auto", quiet)).toBe("cpu");
  await expect(chooseDevice("cuda", quiet)).rejects.toThrow(/(script\/install\.js|Linux x64).*--device cpu/);
});
