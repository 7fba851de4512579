import { test } from "vitest";
import { isolated } from "./command.ts";
import { startPlatform } from "./platform.ts";

/** A platform with the Python that the user chose, and a `test` that is skipped where its sandbox does not start. */
export async function startSandbox(args: string[] = []) {
  // A version manager's shim looks for its versions under HOME.
  const { HOME, REWARDLINE_PYTHON, REWARDLINE_REQUIRE_SANDBOX } = process.env;
  const platform = await startPlatform({ args, env: isolated({ HOME, REWARDLINE_PYTHON }) });
  const { error } = (await platform.call("/v1/score", { scorer: "code", groups: [] })).body;
  const isSkipped = error?.code === "sandbox_unavailable" && !REWARDLINE_REQUIRE_SANDBOX;
  if (isSkipped) console.warn(`The tests named "Python: …" are skipped. ${error.message}`);

  async function run(program: string, reference: unknown, options = {}, prompt = "") {
    const groups = [{ prompt, completions: [program], reference }];
    return (await platform.score({ type: "code", ...options }, groups)).groups[0].results[0];
  }
  return { platform, run, pythonTest: test.skipIf(isSkipped) };
}

export const statusesOf = ({ details }) => details?.tests?.map(({ status }) => status);
