import { InvalidArgumentError } from "commander";
import { isPoolName, ROLES, type WorkerPools, workerUrlSchema } from "../../shared/worker-pools.ts";

export function urlArgument(text: string): string {
  const { data: url } = workerUrlSchema.safeParse(text);
  if (url) return url;
  throw new InvalidArgumentError("Give a URL such as http://10.0.0.5:8080, with no query and no password.");
}

/** Reads `POOL=URL`. A URL alone joins the pools of both roles. */
export function addToPools(text: string, pools: WorkerPools = {}): WorkerPools {
  const [, name, url = text] = /^(.+?)=(https?:.*)$/.exec(text) ?? [];
  if (name !== undefined && !isPoolName(name)) {
    throw new InvalidArgumentError('A pool is named "models", "verifiers" or after a model, as in org/name.');
  }
  const joined = (name === undefined ? ROLES : [name]).map((pool) => [
    pool,
    [...(pools[pool] ?? []), urlArgument(url)],
  ]);
  return { ...pools, ...Object.fromEntries(joined) };
}
