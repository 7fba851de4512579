import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { z } from "zod";
import { messageOf } from "../../shared/errors.ts";
import { parseJson } from "../../shared/json.ts";
import { type Description, descriptionSchema } from "../../shared/schemas/description.ts";
import { validate } from "../../shared/schemas/validate.ts";
import { DEFAULT_DATA_FOLDER } from "../platform/data-folder.ts";

export function dataOption(): Option {
  return new Option("--data <dir>", "the data folder").default(DEFAULT_DATA_FOLDER, "~/.rewardline");
}

/** Gives a function that adds subcommands which take `--data`. */
export function subcommandsOf(parent: Command): (usage: string, description: string) => Command {
  return (usage, description) => parent.command(usage).description(description).addOption(dataOption());
}

export function wholeNumber(least: number, most = Infinity): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least}${most === Infinity ? " up" : ` to ${most}`}.`);
  };
}

export function byteSize(text: string): number {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?) ?([mgt])(?:i?b)?$/i.exec(text) ?? [];
  if (amount) return Math.floor(Number(amount) * 1024 ** (2 + "mgt".indexOf(unit.toLowerCase())));
  if (text === "0") return 0;
  throw new InvalidArgumentError("Give a size such as 512M or 8G.");
}

/** As in transformers, a name that is also a checkpoint's folder here means the folder. */
export function modelArgument(text: string): string {
  return /^\.\.?([\\/]|$)/.test(text) || existsSync(resolve(text, "config.json")) ? resolve(text) : text;
}

export function descriptionFile(path: string): Description {
  return checked(descriptionSchema, () => new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path)));
}

/** Reads JSON by a schema. Any failure is reported as the argument's. */
export function checked<Schema extends z.ZodType>(schema: Schema, read: () => string): z.output<Schema> {
  try {
    return validate(schema, parseJson(read()));
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

export function finiteNumber(text: string): number {
  if (text.trim() !== "" && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError("Give a number such as 0.5.");
}
