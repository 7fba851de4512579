import { createWriteStream } from "node:fs";
import { access, constants, realpath, rename, rm, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { finished, pipeline } from "node:stream/promises";
import { messageOf } from "../../shared/errors.ts";

/** Refuses a path that cannot or must not be written, before any time is spent on scoring. */
export async function checkOutput(path: string, inputPath = "", flag = "--out"): Promise<void> {
  const [output, input] = await Promise.all([path, inputPath].map((each) => stat(each).catch(() => undefined)));
  if (output?.isDirectory() || /(^|[\\/])$/.test(path)) throw new Error(`${flag} "${path}" is a folder. Name a file.`);
  if (output?.isFile() && output.ino === input?.ino && output.dev === input.dev) {
    throw new Error(`${flag} names the input file, which would be lost. Name another file.`);
  }
  await access(output ? path : dirname(path), constants.W_OK).catch((error: unknown) => {
    throw new Error(`Cannot write ${path} (${messageOf(error)}).`);
  });
}

/**
 * The file appears only once it is whole. Until then an earlier one stays as it is. Lines that end without being
 * whole stay in a file beside it. Returns where they are.
 */
export async function writeOutput(
  path: string,
  lines: AsyncIterable<string | Uint8Array>,
  isWhole = (): boolean => true,
): Promise<string> {
  const existing = await stat(path).catch(() => undefined);
  // A device or a pipe cannot be replaced, and a link should go on pointing where it does.
  const isStream = /^\/dev\/(std(out|err)$|fd\/)/.test(path) || (existing && !existing.isFile());
  const target = existing && !isStream ? await realpath(path) : path;
  const partial = `${target}.${process.pid}.partial`;
  const file = isStream
    ? createWriteStream(path, { flags: "a" })
    : createWriteStream(partial, { flush: true, mode: existing?.mode });
  try {
    await pipeline(lines, file);
    if (isStream) return path;
    if (!isWhole()) return partial;
    await rename(partial, target);
    return path;
  } catch (error) {
    // A pipeline that fails does not wait for its file, which may still be opening or flushing.
    if (!isStream) await finished(file).catch(() => {});
    await rm(partial, { force: true });
    throw error instanceof Error && "syscall" in error ? new Error(`Cannot write ${path} (${error.message}).`) : error;
  }
}
