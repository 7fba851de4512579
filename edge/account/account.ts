import { DurableObject } from "cloudflare:workers";
import { RequestError } from "../../shared/errors.ts";
import { validate } from "../../shared/schemas/validate.ts";
import type { Env } from "../env.ts";
import { discardBody } from "../http/discard-body.ts";
import { errorResponse } from "../http/error-response.ts";
import type { AccountRoute } from "../routes/route.ts";
import { ROUTES } from "../routes/table.ts";
import { Bodies } from "./bodies.ts";
import { type AccountParts, accountParts } from "./context.ts";
import { CALLER_HEADER, type Forwarded } from "./forward.ts";

/** Where an account's requests meet, so that they can share a memory bound, cached records and calls to workers. */
export class Account extends DurableObject<Env> {
  readonly #bodies = new Bodies();
  readonly #running = new Map<string, AbortController>();
  #parts: AccountParts | undefined;

  override async fetch(request: Request): Promise<Response> {
    const { operation, inUrl, ...caller }: Forwarded = JSON.parse(
      decodeURIComponent(request.headers.get(CALLER_HEADER) ?? ""),
    );
    this.#parts ??= accountParts(this.env, caller.account);
    const route = ROUTES.find((each) => each.operation === operation) as AccountRoute;
    const controller = new AbortController();
    const { signal } = controller;
    this.#running.set(caller.requestId, controller);
    try {
      const { body } = route;
      const context = { ...this.#parts, caller, signal, inUrl, bodyBytes: 0 };
      if (!body) return Response.json(await route.inAccount(undefined, context));
      const handle = (json: unknown, bodyBytes: number): Promise<unknown> =>
        route.inAccount(validate(body, json), { ...context, bodyBytes });
      return Response.json(await this.#bodies.withJson(request, signal, handle));
    } catch (error) {
      // Other parts of a recipe may still be running.
      controller.abort(error);
      await discardBody(request);
      return errorResponse(error, caller.requestId);
    } finally {
      this.#running.delete(caller.requestId);
    }
  }

  cancel(requestId: string): void {
    this.#running.get(requestId)?.abort(new RequestError("cancelled", "The caller hung up."));
  }
}
