import { validate } from "../../shared/schemas/validate.ts";
import type { Grant } from "../auth/key-records.ts";
import { sha256 } from "../db/ids.ts";
import { discardBody } from "../http/discard-body.ts";
import type { Claim } from "../idempotency/kept-answers.ts";
import { Transaction } from "../ledger/transaction.ts";
import type { AccountRoute } from "../routes/route.ts";
import type { AccountParts } from "./context.ts";
import type { Forwarded } from "./forward.ts";

interface Admitted extends Forwarded {
  grant: Grant;
  authorize(): Promise<unknown>;
  parts: AccountParts;
  /** Aborted when the caller hangs up. */
  controller: AbortController;
}

/** Reads the body, runs the route at most once for an Idempotency-Key, and answers when what it wrote is durable. */
export async function answerRoute(route: AccountRoute, request: Request, admitted: Admitted): Promise<Response> {
  const { caller, inUrl, origin, idempotencyKey, grant, authorize, parts, controller } = admitted;

  async function run(body: unknown, bodyBytes: number, own: AbortController, claim?: Claim): Promise<unknown> {
    const transaction = new Transaction(parts.ledger, own);
    try {
      const context = {
        ...parts,
        caller,
        grant,
        authorize,
        inUrl,
        origin,
        bodyBytes,
        transaction,
        claim,
        signal: own.signal,
      };
      const answer = await route.inAccount(body, context);
      const text = answer instanceof Response ? answer : JSON.stringify(answer);
      // A quote, or a request with no groups, costs nothing and is the same when repeated.
      const isKept = claim && (!route.isScoring || transaction.isWriting);
      await transaction.commit(isKept ? await parts.kept.rowFor(text as string, claim) : undefined);
      return text;
    } catch (error) {
      // Other parts of a recipe may still be running.
      own.abort(error);
      throw error;
    } finally {
      transaction.close();
    }
  }
  const respond = (answer: unknown, headers = {}): Response =>
    answer instanceof Response
      ? answer
      : new Response(answer as string, {
          headers: { "content-type": "application/json", "x-request-id": caller.requestId, ...headers },
        });

  /** Without the hash of its body, a request is not kept. */
  async function once(body: unknown, bytes: number, hash: string | undefined): Promise<Response> {
    if (idempotencyKey === undefined || hash === undefined) return respond(await run(body, bytes, controller));
    const claim = {
      id: (await sha256(`${caller.account} ${idempotencyKey}`)).slice(0, 32),
      requestHash: (
        await sha256(JSON.stringify([route.operation, parts.account, Object.entries(inUrl).sort(), hash]))
      ).slice(0, 32),
      isSecret: route.hasKeyInAnswer ?? false,
    };
    const compute = (own: AbortController): Promise<string> => run(body, bytes, own, claim) as Promise<string>;
    const { text, isReplayed } = await parts.idempotency.once(claim, controller.signal, compute);
    return respond(text, isReplayed ? { "idempotent-replayed": "true" } : {});
  }

  const [{ body: schema }, { signal }] = [route, controller];
  if (route.receive) return route.receive({ request, inUrl, parts, signal }, (body, hash) => once(body, 0, hash));
  if (!schema) {
    await discardBody(request, parts.timeouts);
    return once(undefined, 0, "");
  }
  const reading = {
    signal,
    isHashed: idempotencyKey !== undefined,
    isScoring: !!route.isScoring,
    isOptional: !!route.isBodyOptional,
  };
  const response = await parts.bodies.withJson(request, reading, ({ json, bytes, hash }) =>
    once(validate(schema, json), bytes, hash),
  );
  if (!route.settle) return response;
  return new Response(JSON.stringify(await route.settle(await response.json(), parts, signal)), response);
}
