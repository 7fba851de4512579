import { dirname } from "node:path";
import { InferenceSession, Tensor } from "onnxruntime-node";
import type { ExportedProgram, Segment, Session } from "./protocol.ts";
import { sessionOptions } from "./session-options.ts";

const INPUTS = new Map<string, (segment: Segment) => Int32Array>([
  ["input_ids", ({ tokens }) => tokens],
  ["attention_mask", ({ tokens }) => tokens.map(() => 1)],
  ["token_type_ids", ({ tokens, types }) => types ?? tokens.map(() => 0)],
  ["position_ids", ({ tokens }) => tokens.map((_, position) => position)],
]);

/** Runs an export one whole sequence at a time, so that no padding can touch a score. */
export async function openExportedSession(program: ExportedProgram, threads: number): Promise<Session> {
  const session = await InferenceSession.create(program.path, sessionOptions(program, threads, dirname(program.path)));
  const inputs = session.inputMetadata.map((input) => {
    const valuesOf = INPUTS.get(input.name);
    if (!valuesOf || !input.isTensor) throw new Error(`the export's input ${input.name} is not one that can be filled`);
    if (typeof input.shape[1] === "number") throw new Error(`the export takes only ${input.shape[1]} tokens at once`);
    return { name: input.name, type: input.type, valuesOf };
  });
  const output = session.outputMetadata.find(({ name }) => name === "logits");
  const width = output?.isTensor && output.type === "float32" && output.shape.length === 2 && output.shape[1];
  if (width === false || width === undefined || (typeof width === "number" && width !== program.labels)) {
    throw new Error(`the export has no float32 output "logits" of the shape [batch, ${program.labels}]`);
  }

  async function logitsOf(segment: Segment): Promise<Float32Array> {
    const feeds = inputs.map(({ name, type, valuesOf }) => {
      const values = valuesOf(segment);
      const shape = [1, values.length];
      return [name, type === "int32" ? new Tensor(values, shape) : new Tensor("int64", [...values], shape)];
    });
    const { logits } = await session.run(Object.fromEntries(feeds), ["logits"]);
    if (logits?.size !== program.labels) throw new Error(`the export gave logits of the shape [${logits?.dims}]`);
    return logits.data as Float32Array;
  }

  return {
    run: ({ segments }) => Promise.all(segments.map(async (segment) => [await logitsOf(segment)])),
    release() {},
  };
}
