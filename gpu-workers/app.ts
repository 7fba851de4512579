import { setMaxListeners } from "node:events";
import type { HttpBindings } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { Hono } from "hono";
import { bearerAuth } from "hono/bearer-auth";
import { streamText } from "hono/streaming";
import { messageOf, RequestError } from "../shared/errors.ts";
import { Pacer } from "../shared/pacer.ts";
import { countCompletions } from "../shared/schemas/group.ts";
import {
  type AnswerLine,
  type Call,
  type CallLine,
  type CancelRequest,
  inBackground,
  type WorkerStatus,
} from "../shared/worker-protocol.ts";
import type { Backlog } from "./backlog.ts";
import { sendStream } from "./files/stream-route.ts";
import type { Hub } from "./hub/hub.ts";
import type { BucketCheckpoints } from "./s3/checkpoints.ts";
import { answerCall, type Services } from "./scoring/calls.ts";

export interface WorkerParts extends Services {
  token: string;
  hub: Hub;
  checkpoints: BucketCheckpoints;
  backlog: Backlog;
  log(message: string): void;
}

const HEARTBEAT_MS = 10_000;
const ANSWER_GAP_MS = 10;

/** The worker's HTTP interface, which only the edge calls. */
export function workerApp(parts: WorkerParts): Hono<{ Bindings: HttpBindings }> {
  const running = new Map<string, AbortController>();
  const cancel = (id: string): void => running.get(id)?.abort(new RequestError("cancelled", "The caller hung up."));

  async function answer({ id, call }: CallLine, characters: number): Promise<AnswerLine> {
    const controller = new AbortController();
    // Each of a call's running checks listens.
    setMaxListeners(0, controller.signal);
    running.set(id, controller);
    try {
      const completions = "groups" in call ? countCompletions(call.groups) : 0;
      const work = (): ReturnType<typeof answerCall> => answerCall(call, parts, controller.signal);
      return { id, answer: await parts.backlog.hold(accountOf(call), { completions, characters }, work) };
    } catch (error) {
      if (error instanceof RequestError)
        return { id, error: { code: error.code, message: error.message, param: error.param } };
      parts.log(`${id} failed: ${error instanceof Error ? error.stack : error}`);
      return {
        id,
        error: { code: "internal", message: "The worker failed. Its log has the cause.", param: undefined },
      };
    } finally {
      running.delete(id);
    }
  }

  const app = new Hono<{ Bindings: HttpBindings }>();
  app.get("/health", (c) => c.json({ status: "ok" }));
  app.use(bearerAuth({ token: parts.token }));

  app.post("/calls", async (c) => {
    const calls = (await c.req.text()).split("\n").map((line): [CallLine, number] => [JSON.parse(line), line.length]);
    const ids = calls.map(([{ id }]) => id);
    const answers = calls.map(([call, characters]) => answer(call, characters));
    // The headers go out at once: the edge can await only six at a time, and sends a cancellation only after them.
    return streamText(c, async (stream) => {
      stream.onAbort(() => ids.forEach(cancel));
      const heartbeat = setInterval(() => void stream.write("\n"), HEARTBEAT_MS);
      await stream.write("\n");
      const ready: string[] = [];
      let unanswered = answers.length;
      await new Promise((resolve) => {
        function write(): void {
          const writing = stream.writeln(ready.splice(0).join("\n"));
          if (unanswered === 0) resolve(writing);
        }
        const pacer = new Pacer(ANSWER_GAP_MS, () => unanswered === 0, write);
        for (const answering of answers) {
          void answering.then((line) => {
            ready.push(JSON.stringify(line));
            unanswered--;
            pacer.nudge();
          });
        }
      });
      clearInterval(heartbeat);
    });
  });

  app.post("/streams", async (c) => {
    await sendStream(await c.req.json(), parts.files, c.env.outgoing).catch((error: unknown) => {
      parts.log(`A stream was cut: ${messageOf(error)}`);
    });
    return RESPONSE_ALREADY_SENT;
  });

  app.post("/cancel", async (c) => {
    (await c.req.json<CancelRequest>()).ids.forEach(cancel);
    return c.body(null, 204);
  });

  app.get("/status", (c) =>
    c.json<WorkerStatus>({
      loaded_digests: parts.models.loadedDigests(),
      downloads: [...parts.hub.progress(), ...parts.checkpoints.progress()],
    }),
  );
  return app;
}

/** Calls that only look at a model belong to no account, and share one name. */
function accountOf(call: Call): string {
  if ("endpoint" in call)
    return call.endpoint.is_background ? inBackground(call.endpoint.account) : call.endpoint.account;
  return ("account" in call && call.account) || "";
}
