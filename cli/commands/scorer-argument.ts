import { readFileSync } from "node:fs";
import { InvalidArgumentError } from "commander";
import { parse } from "yaml";
import { messageOf } from "../../shared/errors.ts";
import { type Scorer, scorerObjectSchema } from "../../shared/schemas/scorer.ts";
import { checked, modelArgument } from "./arguments.ts";

/** A scorer's name, its JSON, or a JSON or YAML file. Folders in it are relative to the working folder. */
export function scorerArgument(text: string): Scorer {
  if (text.trimStart().startsWith("{")) return withFolders(checked(scorerObjectSchema, () => text));
  if (!/\.(json|ya?ml)$/i.test(text)) return modelArgument(text);
  try {
    const content = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(text));
    const isJson = /\.json$/i.test(text);
    return withFolders(
      checked(scorerObjectSchema, () =>
        isJson ? content : JSON.stringify(parse(content, { merge: true, prettyErrors: true }) ?? null),
      ),
    );
  } catch (error) {
    throw new InvalidArgumentError(`${text}: ${messageOf(error).split("\n")[0]}`);
  }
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
