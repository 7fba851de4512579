import { RequestError } from "../../shared/errors.ts";

// Every name here becomes part of a path in the cache, so these checks are what keeps writes inside it.

export const COMMIT = /^[0-9a-f]{40}$/;
const NAME_PART = /^\w([\w.-]{0,94}\w)?$/;
const FORBIDDEN_IN_PATH = process.platform === "win32" ? /[\\:\p{Cc}]/u : /[\\\p{Cc}]/u;

export function checkModel(model: string): void {
  const parts = model.split("/");
  // "--" stands for the slash in a cache folder's name, so allowing it would let two models share a folder.
  if (parts.length > 2 || !parts.every((part) => NAME_PART.test(part)) || /--|\.\./.test(model)) {
    throw new RequestError("invalid_request", `${JSON.stringify(model)} is not a model name of the form org/name.`);
  }
}

export function checkRevision(revision: string): void {
  if (revision.length > 200 || !staysInside(revision)) {
    throw new RequestError("invalid_request", `${JSON.stringify(revision)} is not a branch, tag or commit.`);
  }
}

export function checkPath(model: string, path: string): void {
  if (!staysInside(path)) {
    throw new RequestError("invalid_request", `${JSON.stringify(path)} is not a valid path for a file of ${model}.`);
  }
}

export function staysInside(path: string): boolean {
  // Windows drops trailing spaces and dots, so ".. " is as unsafe as "..".
  return path.isWellFormed() && !FORBIDDEN_IN_PATH.test(path) && !path.split("/").some((part) => /^[. ]*$/.test(part));
}
