import { DurableObject } from "cloudflare:workers";
import { RequestError } from "../../shared/errors.ts";
import { validate } from "../../shared/schemas/validate.ts";
import type { Caller, Env } from "../env.ts";
import { discardBody } from "../http/discard-body.ts";
import { errorResponse } from "../http/error-response.ts";
import { ModelRecords } from "../models/model-records.ts";
import type { AccountRoute } from "../routes/route.ts";
import { ROUTES } from "../routes/table.ts";
import { WorkerCalls } from "../workers/worker-calls.ts";
import { Bodies } from "./bodies.ts";
import { CALLER_HEADER } from "./forward.ts";

/** Where an account's requests meet, so that they can share a memory bound, cached records and calls to workers. */
export class Account extends DurableObject<Env> {
  readonly #bodies = new Bodies();
  readonly #workers = new WorkerCalls(this.env);
  readonly #models = new ModelRecords(this.env.DB, this.#workers);
  readonly #running = new Map<string, AbortController>();

  override async fetch(request: Request): Promise<Response> {
    const { operation, ...caller }: Caller & { operation: string } = JSON.parse(
      request.headers.get(CALLER_HEADER) ?? "",
    );
    const route = ROUTES.find((each) => each.operation === operation) as AccountRoute;
    const controller = new AbortController();
    const { signal } = controller;
    this.#running.set(caller.requestId, controller);
    try {
      const context = { caller, signal, models: this.#models, workers: this.#workers };
      const handle = (json: unknown): Promise<unknown> => route.inAccount(validate(route.body, json), context);
      return Response.json(await this.#bodies.withJson(request, signal, handle));
    } catch (error) {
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
