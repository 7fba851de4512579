// Starts the sandbox as a worker's checking process does. It is built into their folder, where the sandbox's files are.
import { sandboxOf } from "../../gpu-workers/verifiers/code/python/sandbox.ts";
import { messageOf } from "../../shared/errors.ts";

try {
  const { supervisor, interpreter } = await sandboxOf(process.argv[2] ?? "");
  supervisor.stop();
  console.log(`bubblewrap confines ${interpreter.executable} (${interpreter.environment})`);
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
