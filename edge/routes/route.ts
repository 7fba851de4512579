import type { z } from "zod";
import type { RequestErrorCode } from "../../shared/errors.ts";
import type { AccountContext } from "../account/context.ts";
import type { Env } from "../env.ts";

interface Described<Answer> {
  operation: string;
  /** Parameters are in braces, as in OpenAPI. */
  path: string;
  summary: string;
  description: string;
  access: "anyone" | "account" | "operator";
  /** For callers that cannot set a header: the key may also be `?key=`, or the password of Basic auth. */
  takesKeyInUrl?: true;
  /** Documents the query's parameters. The route reads them from `inUrl`. */
  query?: z.ZodObject;
  answer: z.ZodType<Answer>;
  /** Beyond those that come with a key or a body. */
  errors: RequestErrorCode[];
}

/** A route that the Worker answers itself. */
export interface EdgeRoute<Answer = unknown> extends Described<Answer> {
  method: "get";
  atEdge(env: Env, account: string | undefined): Promise<Answer>;
}

/** A route that is answered, and any body read, in the account's Durable Object. */
export interface AccountRoute<Body = unknown, Answer = unknown> extends Described<Answer> {
  method: "get" | "post" | "delete";
  access: "account" | "operator";
  body?: z.ZodType<Body>;
  example?: Body;
  inAccount(body: Body, context: AccountContext): Promise<Answer>;
}

export type Route = EdgeRoute | AccountRoute;
