import { readFileSync } from "node:fs";
import { InvalidArgumentError, Option } from "commander";
import { isNode, LineCounter, parseDocument, visit } from "yaml";
import { messageOf } from "../../shared/errors.ts";
import { type Scorer, scorerObjectSchema } from "../../shared/schemas/scorer.ts";
import { checked, modelArgument } from "./arguments.ts";

export function scorerOption(): Option {
  const description = "a type, a saved scorer, a model, JSON, or a JSON or YAML file";
  return new Option("--scorer <scorer>", description).argParser(scorerArgument).makeOptionMandatory();
}

/** A scorer's name, its JSON, or a JSON or YAML file. Folders in it are relative to the working folder. */
export function scorerArgument(text: string): Scorer {
  if (text.trimStart().startsWith("{")) return withFolders(checked(scorerObjectSchema, () => text));
  if (!/\.(json|ya?ml)$/i.test(text)) return modelArgument(text);
  try {
    const content = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(text));
    const isJson = /\.json$/i.test(text);
    return withFolders(
      checked(scorerObjectSchema, () => (isJson ? content : JSON.stringify(readYaml(content) ?? null))),
    );
  } catch (error) {
    throw new InvalidArgumentError(`${text}: ${messageOf(error).split("\n")[0]}`);
  }
}

/** YAML takes the start of `!cheated && correct` for a tag and an anchor, and would leave `correct`. */
function readYaml(content: string): unknown {
  const lineCounter = new LineCounter();
  const document = parseDocument(content, { merge: true, prettyErrors: true, lineCounter });
  visit(document, (_, node) => {
    if (!isNode(node) || !node.tag?.startsWith("!")) return;
    const { line } = lineCounter.linePos(node.range?.[0] ?? 0);
    throw new Error(`YAML reads the ! at line ${line} as a tag. Put the formula in quotes.`);
  });
  const [error] = document.errors;
  if (!error) return document.toJS();
  const problem = error.message.split("\n")[0]?.replace(/:$/, "");
  throw new Error(error.code === "BLOCK_AS_IMPLICIT_KEY" ? `${problem}. Put a formula with ": " in quotes.` : problem);
}

function withFolders(scorer: Scorer): Scorer {
  const each = (parts: Record<string, Scorer>): Record<string, Scorer> =>
    Object.fromEntries(Object.entries(parts).map(([name, part]) => [name, withFolders(part)]));
  if (typeof scorer === "string") return modelArgument(scorer);
  if (scorer.type === "switch") return { ...scorer, cases: each(scorer.cases) };
  if (scorer.type === "recipe") {
    return {
      ...scorer,
      components: each(scorer.components ?? {}),
      tokenizer: scorer.tokenizer && modelArgument(scorer.tokenizer),
    };
  }
  if (scorer.type !== "model") return scorer;
  const implicit = scorer.implicit && {
    ...scorer.implicit,
    reference_model: modelArgument(scorer.implicit.reference_model),
  };
  return { ...scorer, model: modelArgument(scorer.model), implicit };
}
