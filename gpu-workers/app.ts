import type { HttpBindings } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { Hono } from "hono";
import { bearerAuth } from "hono/bearer-auth";
import { HTTPException } from "hono/http-exception";
import { streamText } from "hono/streaming";
import { logEvent, traceOf } from "../shared/log.ts";
import { Pacer } from "../shared/pacer.ts";
import { type CallLine, type CancelRequest, HEARTBEAT_MS, type WorkerStatus } from "../shared/worker-protocol.ts";
import type { Drain } from "./drain.ts";
import { sendStream } from "./files/stream-route.ts";
import type { Hub } from "./hub/hub.ts";
import { type CallParts, RunningCalls } from "./running-calls.ts";
import type { BucketCheckpoints } from "./s3/checkpoints.ts";

export interface WorkerParts extends CallParts {
  token: string;
  hub: Hub;
  checkpoints: BucketCheckpoints;
  drain: Drain;
}

const ANSWER_GAP_MS = 10;

/** The worker's HTTP interface, for the edge, its host's probes and Prometheus. */
export function workerApp(parts: WorkerParts): Hono<{ Bindings: HttpBindings }> {
  const { drain, metrics, role } = parts;
  const running = new RunningCalls(parts);
  const app = new Hono<{ Bindings: HttpBindings }>();
  app.get("/health", (c) => c.json({ status: "ok" }));
  app.get("/ready", (c) => (drain.hasBegun ? c.json({ status: "draining" }, 503) : c.json({ status: "ok" })));
  app.use(bearerAuth({ token: parts.token }));

  app.on("POST", ["/calls", "/streams"], async (c, next) => {
    if (drain.hasBegun) return c.json({ status: "draining" }, 503);
    drain.track(c.env.outgoing);
    return next();
  });

  app.post("/calls", async (c) => {
    const calls = (await c.req.text()).split("\n").map((line): [CallLine, number] => [JSON.parse(line), line.length]);
    const ids = calls.map(([{ id }]) => id);
    const answers = calls.map(([call, characters]) => running.answer(call, characters));
    // The headers go out at once: the edge can await only six at a time, and sends a cancellation only after them.
    return streamText(c, async (stream) => {
      stream.onAbort(() => running.cancel(ids));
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
    if (role === "models") return c.text("This worker is for models.", 421);
    await sendStream(await c.req.json(), parts.files, c.env.outgoing).catch((error: unknown) => {
      logEvent("warning", "stream_cut", traceOf(error));
    });
    return RESPONSE_ALREADY_SENT;
  });

  app.post("/cancel", async (c) => {
    running.cancel((await c.req.json<CancelRequest>()).ids);
    return c.body(null, 204);
  });

  app.get("/status", (c) =>
    c.json<WorkerStatus>({
      role,
      loaded_digests: parts.models.loadedDigests(),
      downloads: [...parts.hub.progress(), ...parts.checkpoints.progress()],
    }),
  );

  app.get("/metrics", async (c) =>
    c.body(await metrics.registry.metrics(), 200, { "content-type": metrics.registry.contentType }),
  );

  app.onError((error, c) => {
    if (error instanceof HTTPException) return error.getResponse();
    // An edge that is stopped while it sends leaves half a request, which is no fault of the worker's.
    if (error !== c.env.incoming.errored) logEvent("error", "request_failed", traceOf(error));
    return c.text("The worker could not read the request.", 400);
  });
  return app;
}
