import type { ErrorResponse } from "../../../shared/schemas/error.ts";
import { session, signOut } from "./session.ts";

export class ApiError extends Error {
  readonly code: string;
  readonly requestId: string | undefined;

  constructor({
    code,
    message,
    request_id,
  }: Pick<ErrorResponse["error"], "code" | "message"> & { request_id?: string }) {
    super(message);
    this.code = code;
    this.requestId = request_id;
  }
}

export interface RequestOptions {
  method?: "GET" | "POST" | "DELETE";
  /** A Blob is sent as it is, and anything else as JSON. */
  body?: unknown;
  signal?: AbortSignal | undefined;
  /** In place of the session's. */
  key?: string;
}

const LOST = { code: "unreachable", message: "The platform did not answer. Check that it is running, and try again." };

/** The Idempotency-Key of each POST whose answer never came, so that trying it again is not charged twice. */
const unanswered = new Map<string, string>();

/** Resolves with an answer that is a success, and otherwise rejects with an ApiError. */
export async function request(path: string, options: RequestOptions = {}): Promise<Response> {
  const { method = "GET", signal, key = session.value.key } = options;
  const body = options.body instanceof Blob ? options.body : JSON.stringify(options.body);
  const headers = new Headers(key ? { authorization: `Bearer ${key}` } : {});
  const sent = method === "POST" && typeof body === "string" ? `${path} ${body}` : undefined;
  if (sent) {
    const idempotencyKey = unanswered.get(sent) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
    unanswered.set(sent, idempotencyKey);
    headers.set("idempotency-key", idempotencyKey);
  }
  const response = await fetch(path, { method, headers, body, signal, cache: "no-store" }).catch(() => {
    signal?.throwIfAborted();
    throw new ApiError(LOST);
  });
  if (sent && response.status < 500) unanswered.delete(sent);
  if (response.ok) return response;
  const answer: Partial<ErrorResponse> = await response.json().catch(() => ({}));
  const unexpected = { code: "unreachable", message: `The platform answered ${response.status}. Try again.` };
  if (response.status === 401 && options.key === undefined && key === session.value.key) {
    signOut("That sign-in no longer works: its key was revoked or expired, or the platform was restarted.");
  }
  throw new ApiError(answer.error ?? unexpected);
}

export async function get<Answer>(path: string, signal?: AbortSignal): Promise<Answer> {
  return (await request(path, { signal })).json();
}

export async function post<Answer>(path: string, body?: unknown, signal?: AbortSignal): Promise<Answer> {
  return (await request(path, { method: "POST", body, signal })).json();
}

export async function remove<Answer>(path: string): Promise<Answer> {
  return (await request(path, { method: "DELETE" })).json();
}

/** A whole stream of JSON Lines. One that broke off ends in an error, and is refused. */
export async function getWholeLines(path: string, signal?: AbortSignal): Promise<Blob> {
  const response = await request(path, { signal });
  const blob = await response.blob();
  const [, broken] = /\n(\{"error":\{"code".*)\n$/.exec(await blob.slice(-1024).text()) ?? [];
  if (broken) throw new ApiError((JSON.parse(broken) as ErrorResponse).error);
  return blob;
}

/** For a page of rows: ask with `from` and `limit`. */
export async function getLines<Line>(path: string, signal?: AbortSignal): Promise<Line[]> {
  const lines = (await (await getWholeLines(path, signal)).text()).split("\n");
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}

/** A link cannot carry the key, so a download is fetched first and then handed to the browser. */
export function saveFile(name: string, blob: Blob): void {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  URL.revokeObjectURL(link.href);
}
