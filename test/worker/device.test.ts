import { expect, test } from "vitest";
import { chooseDevice, hasCudaProvider } from "../../gpu-workers/engine/device.ts";
import { isolated, runCommand } from "../support/command.ts";

const quiet = () => expect.unreachable();

test("the CPU is taken when it is asked for", async () => {
  expect(await chooseDevice("cpu", quiet)).toBe("cpu");
});

test.skipIf(hasCudaProvider())("without CUDA, auto takes the CPU, and cuda is an error with the remedy", async () => {
  expect(await chooseDevice("auto", quiet)).toBe("cpu");
  await expect(chooseDevice("cuda", quiet)).rejects.toThrow(/(script\/install\.js|Linux x64).*--device cpu/);
});

test.for([
  ["cuda", "cuda cannot be used"],
  ["gpu", "REWARDLINE_DEVICE must be one of auto, cpu, cuda"],
])("a command that starts its own platform does not take the CPU for REWARDLINE_DEVICE=%s", async ([device, cause]) => {
  const ended = await runCommand(["models", "list"], isolated({ REWARDLINE_DEVICE: device, CUDA_VISIBLE_DEVICES: "" }));
  expect(ended).toEqual({ status: 1, stdout: "", stderr: expect.stringContaining(cause) });
});
