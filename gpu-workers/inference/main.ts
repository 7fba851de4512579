// The process that runs one model. Loading and running block the event loop and cannot be interrupted,
// and the runtime aborts if its thread is ended, so neither can happen in the worker's own process.
import assert from "node:assert";
import { messageOf } from "../../shared/errors.ts";
import { openBuiltSession } from "./built-session.ts";
import { openExportedSession } from "./exported-session.ts";
import type { Command, Reply, Session } from "./protocol.ts";

let session: Session | undefined;

async function answer(command: Exclude<Command, { type: "release" }>): Promise<Reply> {
  try {
    if (command.type === "run") {
      assert(session, "a run came before the load");
      return { output: await session.run(command) };
    }
    const { program, threads } = command;
    session = await (program.kind === "built"
      ? openBuiltSession(program, threads)
      : openExportedSession(program, threads));
    return { output: [] };
  } catch (error) {
    return { failure: messageOf(error) };
  }
}

process.on("message", async (command: Command) => {
  if (command.type === "release") session?.release(command);
  else process.send?.(await answer(command), undefined, undefined, (error) => error && process.exit());
});
process.on("disconnect", () => process.exit());
