import type { Precision } from "../../shared/schemas/scorer.ts";
import type { Network } from "../families/family.ts";
import type { Format } from "../formats/recognise.ts";
import { PackedAttention } from "../graph/attention.ts";
import { Graph, type Value } from "../graph/graph.ts";
import { askedLogits, askedLogProbabilities, describedHead } from "../graph/heads.ts";
import { Layers } from "../graph/layers.ts";
import { type Device, precisionsOf } from "../graph/target.ts";
import { Weights } from "../graph/weights.ts";
import type { Compiled, Programs, SizedProgram } from "./compiled.ts";
import { unsupported } from "./refusal.ts";
import type { StoredTensor } from "./stored-tensor.ts";

/** Builds the graph of a family that we know, under the head that its format calls for. */
export function compileNetwork(
  network: Network,
  { head, description }: Format,
  labelCount: number,
  tensors: Map<string, StoredTensor>,
  device: Device,
): Compiled {
  function build(
    precision: Precision,
    addHead: (layers: Layers, states: Value, network: Network) => Value,
  ): SizedProgram {
    const graph = new Graph();
    const weights = new Weights(graph, tensors);
    const { isCausal, heads, widestLayer } = network;
    const attention = new PackedAttention(graph, isCausal, { device, precision });
    const states = network.body(
      new Layers(graph, weights, precision),
      attention,
      description.steps ? "token" : "sequence",
    );
    // A head is little work, and its rounding would go straight into the score.
    graph.output("logits", addHead(new Layers(graph, weights, "fp32"), states, network), ["read", "outputs"]);
    const ignored = description.ignore ?? [];
    weights.refuseUnused((name) => network.harmlessTensors.test(name) || ignored.some((each) => name.startsWith(each)));
    const { isSplit, cacheWidths, rotaries, neighbourCount } = attention;
    const layout = { isCausal, isSplit, cacheWidths, rotaries, neighbourCount };
    return {
      program: { kind: "built", device, precision, graph: graph.encode(), weightsFolder: weights.folder, ...layout },
      size: { weightBytes: weights.residentBytes, heads, widestLayer },
    };
  }

  let outputs = head === "language" ? undefined : labelCount;
  function programsIn(precision: Precision): Programs {
    if (head === "language") {
      if (!network.languageModel) throw unsupported("it is an encoder, and so has no next token to read");
      return { ...build(precision, askedLogits), logProbabilities: build(precision, askedLogProbabilities) };
    }
    const built = build(precision, (layers, states) => {
      if (typeof head === "string") return network.classifier(layers, states, labelCount, head);
      const described = describedHead(layers, states, network.width, head);
      outputs = described.outputs;
      return described.logits;
    });
    return { ...built, logProbabilities: undefined };
  }

  const programs = programsIn(precisionsOf(device)[0]);
  const { isCausal, maxTokens, vocabularySize } = network;
  return { ...programs, programsIn, outputs, isEncoder: !isCausal, maxTokens, vocabularySize };
}
