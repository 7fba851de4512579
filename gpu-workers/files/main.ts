// The process that reads files and writes results, one call at a time.

import { once } from "node:events";
import { RequestError } from "../../shared/errors.ts";
import type { ExportCall, FileAnswers } from "../../shared/file-protocol.ts";
import { logEvent, traceOf } from "../../shared/log.ts";
import { Blobs } from "./blobs.ts";
import { plan } from "./plan.ts";
import { ALIVE, type FromProcess, type ToProcess } from "./protocol.ts";
import { resultLines, summarise } from "./results.ts";
import { inChunks, streamOf } from "./streams.ts";
import { survey } from "./survey.ts";

type Asked = Exclude<ToProcess, "more">;

const send = (message: FromProcess): unknown => process.send?.(message);

async function answer({ call, allowsPrivate }: Asked): Promise<FileAnswers[keyof FileAnswers] | undefined> {
  const blobs = new Blobs(call.pass);
  switch (call.type) {
    case "import":
      return (await import("../s3/import-objects.ts")).importObjects(call, blobs, allowsPrivate);
    case "export":
      return exportResults(call, blobs, allowsPrivate);
    case "survey":
      return survey(call, blobs);
    case "plan":
      return plan(call, blobs);
    case "summarise":
      return summarise(call, blobs);
    case "measure":
      return (await import("./evaluation/measure.ts")).measure(call, blobs);
    case "page":
      return (await import("./evaluation/row-pages.ts")).readPage(call, blobs);
    default:
      for await (const chunk of streamOf(call, blobs)) {
        send({ chunk });
        await once(process, "message");
      }
      return undefined;
  }
}

async function exportResults(call: ExportCall, blobs: Blobs, allowsPrivate: boolean): Promise<FileAnswers["export"]> {
  let rows = 0;
  async function* counted(): AsyncGenerator<string> {
    for await (const line of resultLines(call, {}, blobs)) {
      rows++;
      yield line;
    }
  }
  await (await import("../s3/write-object.ts")).writeObject(call.to, inChunks(counted()), allowsPrivate);
  return { rows };
}

function failure(error: unknown): FromProcess {
  if (error instanceof RequestError) return { error: { code: error.code, message: error.message, param: error.param } };
  logEvent("error", "file_call_failed", traceOf(error));
  return { error: { code: "internal", message: "The worker failed. Its log has the cause.", param: undefined } };
}

process.on("message", (message: ToProcess) => {
  if (message !== "more")
    void answer(message)
      .then((done): FromProcess => ({ answer: done }), failure)
      .then(send);
});
setInterval(() => process.connected && process.send?.(ALIVE), 5000);
process.on("disconnect", () => process.exit());
