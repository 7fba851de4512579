import { InferenceSession, Tensor } from "onnxruntime-node";
import { KeyValueStore } from "./key-value-store.ts";
import type { BuiltProgram, Run, RunOutput, Session } from "./protocol.ts";
import { type Inputs, keyInputs, type PlacedSegment, placeSegments, queryInputs, tokenInputs } from "./run-inputs.ts";
import { sessionOptions } from "./session-options.ts";
import { splitInputs } from "./split-inputs.ts";

export async function openBuiltSession(program: BuiltProgram, threads: number): Promise<Session> {
  const { isCausal, isSplit, cacheWidths } = program;
  const session = await InferenceSession.create(program.graph, sessionOptions(program, threads, program.weightsFolder));
  const store = new KeyValueStore(cacheWidths);

  function packedInputs(segments: PlacedSegment[], pastCapacity: number): Inputs {
    const keys = keyInputs(segments);
    const inputs: Inputs = {
      ...tokenInputs(segments, program),
      ...queryInputs(segments, "all", isCausal),
      ...queryInputs(segments, "read", isCausal),
      ...keys.inputs,
    };
    for (const [index, data] of store.layOut(keys.past, pastCapacity).entries()) {
      inputs[`past.${index}`] = { data, shape: [keys.pastRows, cacheWidths[index] ?? 0] };
    }
    return inputs;
  }

  async function run(work: Run): Promise<RunOutput> {
    const segments = placeSegments(work.segments);
    const inputs = isSplit ? splitInputs(segments, program) : packedInputs(segments, work.pastCapacity);
    const feeds = Object.entries(inputs)
      .filter(([name]) => session.inputNames.includes(name))
      .map(([name, { data, shape }]) => [name, new Tensor(data as Float32Array, shape)]);
    const outputs = await session.run(Object.fromEntries(feeds));

    const floats = (name: string): Float32Array => outputs[name]?.data as Float32Array;
    if (cacheWidths.length > 0) {
      const fresh = cacheWidths.map((_, index) => floats(`new.${index}`));
      for (const { block, row, tokens } of segments) store.keep(block, fresh, row, row + tokens.length);
    }
    const width = outputs.logits?.dims[1] ?? 0;
    let nextRow = 0;
    return segments.map(({ reads, asked, lastLayerRows }) => {
      const firstRow = nextRow;
      nextRow += lastLayerRows.length;
      return reads.map((_, read) => {
        const start = (firstRow + read) * width;
        return floats("logits").slice(start, start + (asked?.[read]?.length ?? width));
      });
    });
  }

  return { run, release: (release) => store.release(release) };
}
