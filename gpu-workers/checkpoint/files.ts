import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { messageOf, RequestError } from "../../shared/errors.ts";
import { parseJson } from "../../shared/json.ts";
import { formatBytes, MIB } from "../../shared/limits.ts";
import { unsupported } from "./refusal.ts";

/** The files of a checkpoint: a folder, or a hub snapshot that fills as files are fetched. */
export interface CheckpointFiles {
  folder: string;
  /** Relative to `folder`, with forward slashes. */
  files: readonly string[];
  fetch(paths: readonly string[]): Promise<void>;
}

export async function openFolder(folder: string): Promise<CheckpointFiles> {
  const files = await readdir(folder).catch((error: unknown) => {
    const message = `The worker cannot read the folder ${folder} (${messageOf(error)}). Check the path.`;
    throw new RequestError("model_not_found", message);
  });
  const exports = await readdir(join(folder, "onnx")).catch(() => []);
  return {
    folder,
    files: [...files, ...exports.map((name) => `onnx/${name}`)],
    async fetch(paths) {
      for (const path of paths) {
        const entry = await stat(join(folder, path)).catch(() => undefined);
        if (!entry?.isFile()) throw unsupported(`${path} is not a file, or is a link that leads nowhere`);
      }
    },
  };
}

/** Any file but the weights is read whole, so each has a limit. */
export async function readBytes({ folder }: CheckpointFiles, name: string): Promise<Buffer> {
  const limit = name === "tokenizer.json" ? 128 * MIB : 16 * MIB;
  if ((await stat(join(folder, name))).size > limit) {
    throw unsupported(`${name} is over the limit of ${formatBytes(limit)}`);
  }
  return readFile(join(folder, name));
}

/** The file's text, or undefined when the checkpoint has no such file. */
export async function readText(checkpoint: CheckpointFiles, name: string): Promise<string | undefined> {
  return checkpoint.files.includes(name) ? new TextDecoder().decode(await readBytes(checkpoint, name)) : undefined;
}

export async function readJson(checkpoint: CheckpointFiles, name: string, maxValues?: number): Promise<unknown> {
  const text = await readText(checkpoint, name);
  try {
    return text === undefined ? undefined : parseJson(text, maxValues);
  } catch (error) {
    const isTooLarge = error instanceof RequestError && error.code === "limit_exceeded";
    // The rest of such a message is advice on requests.
    throw unsupported(`${name} cannot be read (${isTooLarge ? error.message.split(". ")[0] : messageOf(error)})`);
  }
}
