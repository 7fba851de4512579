import type { Network } from "../families/family.ts";
import type { Format } from "../formats/recognise.ts";
import { PackedAttention } from "../graph/attention.ts";
import { Graph, type Value } from "../graph/graph.ts";
import { askedLogits, askedLogProbabilities, describedHead } from "../graph/heads.ts";
import { Layers } from "../graph/layers.ts";
import { Weights } from "../graph/weights.ts";
import type { Compiled, SizedProgram } from "./compiled.ts";
import { unsupported } from "./refusal.ts";
import type { StoredTensor } from "./stored-tensor.ts";

/** Builds the graph of a family that we know, under the head that its format calls for. */
export function compileNetwork(
  network: Network,
  { head, description }: Format,
  labelCount: number,
  tensors: Map<string, StoredTensor>,
): Compiled {
  function build(addHead: (layers: Layers, states: Value, network: Network) => Value): SizedProgram {
    const graph = new Graph();
    const weights = new Weights(graph, tensors);
    const layers = new Layers(graph, weights);
    const { isCausal, heads, widestLayer } = network;
    const attention = new PackedAttention(graph, isCausal);
    const states = network.body(layers, attention, description.steps ? "token" : "sequence");
    graph.output("logits", addHead(layers, states, network), ["read", "outputs"]);
    const ignored = description.ignore ?? [];
    weights.refuseUnused((name) => network.harmlessTensors.test(name) || ignored.some((each) => name.startsWith(each)));
    const { cacheWidths, rotaries, neighbourCount } = attention;
    const layout = { isCausal, cacheWidths, rotaries, neighbourCount };
    return {
      program: { kind: "built", graph: graph.encode(), weightsFolder: weights.folder, ...layout },
      size: { weightBytes: weights.residentBytes, heads, widestLayer },
    };
  }

  const facts = { isEncoder: !network.isCausal, maxTokens: network.maxTokens, vocabularySize: network.vocabularySize };
  if (head === "language") {
    if (!network.languageModel) throw unsupported("it is an encoder, and so has no next token to read");
    return { ...facts, ...build(askedLogits), logProbabilities: build(askedLogProbabilities), outputs: undefined };
  }
  let outputs = labelCount;
  const built = build((layers, states) => {
    if (typeof head === "string") return network.classifier(layers, states, labelCount, head);
    const described = describedHead(layers, states, network.width, head);
    outputs = described.outputs;
    return described.logits;
  });
  return { ...facts, ...built, logProbabilities: undefined, outputs };
}
