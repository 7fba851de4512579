import type { z } from "zod";
import type { RequestErrorCode } from "../../shared/errors.ts";
import type { Scope } from "../../shared/schemas/keys.ts";
import type { AccountContext, AccountParts } from "../account/context.ts";
import type { Env } from "../env.ts";

interface Described<Answer> {
  operation: string;
  /** Parameters are in braces, as in OpenAPI. */
  path: string;
  summary: string;
  description: string;
  /** Documents the query's parameters. The route reads them from `inUrl`. */
  query?: z.ZodObject;
  /** A string stands for plain text. */
  answer: z.ZodType<Answer>;
  /** Of an answer that is streamed. With JSON Lines, `answer` is a line. */
  mediaType?: string;
  /** Beyond those that come with a key or a body. */
  errors: RequestErrorCode[];
}

/** A route that takes no key, and that the Worker answers itself. */
export interface EdgeRoute<Answer = unknown> extends Described<Answer> {
  method: "get" | "post";
  access: "anyone";
  atEdge(request: Request, env: Env, requestId: string): Promise<Answer | Response>;
}

export interface Receiving extends Pick<AccountContext, "inUrl" | "signal"> {
  request: Request;
  parts: AccountParts;
}

/** A route that is answered, and any body read, in the account's Durable Object. */
export interface AccountRoute<Body = unknown, Answer = unknown> extends Described<Answer> {
  method: "get" | "post" | "delete";
  access: "account" | "operator";
  /** The narrower scopes that may call it. By default `read` for a GET, and none otherwise. */
  scopes?: Scope[];
  /** It counts against the account's limits on rate and concurrency. */
  isScoring?: true;
  /** The key may also be `?key=` or the password of Basic auth, and at a limit it waits and then answers 503. */
  isForTrainers?: true;
  /** A key with a cap or an expiry could escape them through it. */
  needsUnboundedKey?: true;
  hasKeyInAnswer?: true;
  body?: z.ZodType<Body>;
  isBodyOptional?: true;
  example?: Body;
  /** For a body that is a file's bytes. The request is kept under an Idempotency-Key only if a hash is given. */
  receive?(receiving: Receiving, use: (body: Body, hash: string | undefined) => Promise<Response>): Promise<Response>;
  /** Only a GET may give a Response. */
  inAccount(body: Body, context: AccountContext): Promise<Answer | Response>;
  /** Waits for the job that the request began, and gives the answer to send. The body is no longer in memory by then. */
  settle?(answer: Answer, parts: AccountParts, signal: AbortSignal): Promise<Answer>;
}

export type Route = EdgeRoute | AccountRoute;

/** The operator's routes under this path run in the Durable Object of the account that they name. */
export const NAMED_ACCOUNT = "/v1/accounts/{id}";

/** The operator's way to do for any account what an account does for itself. */
export function forNamedAccount({ operation, path, summary, ...rest }: AccountRoute): AccountRoute {
  return {
    ...rest,
    operation: `${operation}OfAccount`,
    path: path.replace("/v1", NAMED_ACCOUNT),
    summary: `${summary}, for any account`,
    access: "operator",
  };
}
