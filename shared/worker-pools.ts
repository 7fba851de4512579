// Which worker a call goes to.
import { z } from "zod";
import { textOfContent } from "./conversation/turns.ts";
import type { ModelSource } from "./model-name.ts";
import type { Group } from "./schemas/group.ts";
import type { Call } from "./worker-protocol.ts";

export const ROLES = ["models", "verifiers"] as const;
export type Role = (typeof ROLES)[number];

export const DEFAULT_WAIT_SECONDS = 300;

export const workerUrlSchema = z
  .url({ protocol: /^https?$/, error: "give a URL that starts with http:// or https://" })
  .refine((url) => !/[?#@]/.test(url), "give a URL with no query and no password")
  .transform((url) => url.replace(/\/+$/, ""));

/** A model's name has a slash, so a mistyped role is not taken for one. */
export const isPoolName = (name: string): boolean => ROLES.some((role) => role === name) || /[/\\]/.test(name);

export const workerPoolsSchema = z
  .record(z.string(), z.array(workerUrlSchema).min(1))
  .refine((pools) => Object.keys(pools).every(isPoolName), 'name each pool "models", "verifiers" or after a model');

/** The URLs of workers, by role or by the name of a model that has workers of its own. */
export type WorkerPools = z.infer<typeof workerPoolsSchema>;

function modelOf(call: Call): ModelSource | undefined {
  if (call.type === "score") return call.model.source;
  return call.type === "resolve" || call.type === "inspect" ? call.source : undefined;
}

export const roleOf = (call: Call): Role => (modelOf(call) ? "models" : "verifiers");

export function poolOf(call: Call, pools: WorkerPools): string[] | undefined {
  const model = modelOf(call);
  if (!model) return pools.verifiers;
  const names = [model.name, ...(model.kind === "hub" ? [model.repository] : []), "models"];
  // A model on the hub may be called "verifiers".
  const name = names.find((each) => each !== "verifiers" && Object.hasOwn(pools, each));
  return name === undefined ? undefined : pools[name];
}

/** What reaches an endpoint may be billed or acted on there, so it is never sent twice. */
export const isRepeatable = (call: Call): boolean => !("endpoint" in call);

/**
 * Calls with one key go to one worker, and those with none are spread. An endpoint's calls stay together because it is
 * a worker that keeps to its `max_concurrency`.
 */
export function affinityOf(call: Call): string | undefined {
  if ("endpoint" in call) return `${call.endpoint.account} ${call.endpoint.name}`;
  const group = call.type === "score" ? call.groups[0] : undefined;
  return group ? openingOf(group) : modelOf(call)?.name;
}

/** A conversation through its first user turn, which stays the same as turns are added. */
export function openingOf({ prompt, completions: [first] }: Pick<Group, "prompt" | "completions">): string {
  const whole = typeof first === "object" && !Array.isArray(first) ? (first.messages ?? first.text) : first;
  const conversation = prompt.length > 0 ? prompt : (whole ?? "");
  if (typeof conversation === "string") return conversation;
  const end = conversation.findIndex(({ role }) => role === "user") + 1 || conversation.length;
  return conversation
    .slice(0, end)
    .map(({ content }) => textOfContent(content))
    .join("\n");
}

/** A key's order of preference, by rendezvous hashing: when a worker comes or goes, only its own keys move. */
export function ranked<Worker extends { url: string }>(workers: Worker[], key: string): Worker[] {
  if (workers.length === 1) return workers;
  const seed = hashOf(key, 0);
  return workers
    .map((worker) => ({ worker, weight: hashOf(worker.url, seed) }))
    .sort((a, b) => b.weight - a.weight)
    .map(({ worker }) => worker);
}

/** MurmurHash3's last mix, at every step, since URLs and prompts often differ in one character. */
function hashOf(text: string, seed: number): number {
  let hash = seed;
  for (let at = 0; at < text.length; at++) {
    hash ^= text.charCodeAt(at);
    hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
    hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
    hash ^= hash >>> 16;
  }
  return hash >>> 0;
}
