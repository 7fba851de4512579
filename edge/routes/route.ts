import type { z } from "zod";
import type { RequestErrorCode } from "../../shared/errors.ts";
import type { AccountContext } from "../account/context.ts";
import type { Env } from "../env.ts";

interface Described<Answer> {
  operation: string;
  path: string;
  summary: string;
  description: string;
  access: "anyone" | "account" | "operator";
  answer: z.ZodType<Answer>;
  /** Beyond those that come with a key or a body. */
  errors: RequestErrorCode[];
}

/** A route that the Worker answers itself. */
export interface EdgeRoute<Answer = unknown> extends Described<Answer> {
  method: "get";
  atEdge(env: Env, account: string | undefined): Promise<Answer>;
}

/** A route with a body, which is read and answered in the account's Durable Object. */
export interface AccountRoute<Body = unknown, Answer = unknown> extends Described<Answer> {
  method: "post";
  access: "account" | "operator";
  body: z.ZodType<Body>;
  example: Body;
  inAccount(body: Body, context: AccountContext): Promise<Answer>;
}

export type Route = EdgeRoute | AccountRoute;
