import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { PassThrough } from "node:stream";
import type { ErrorResponse } from "../../shared/schemas/error.ts";
import { Exchanges } from "./exchanges.ts";

export interface Relay {
  port: number;
  close(): void;
}

/** A trainer can open thousands of connections in one moment. */
const BACKLOG = 8192;
/** Fewer than the edge lets wait. A trainer that is refused uses up its attempts in seconds, but it waits for minutes. */
const MAX_PASSED = 4096;
/** Open files for the rest of the process, and again for connections that are being refused. */
const SPARE_FILES = 64;
const REFUSAL_PATIENCE_MS = 2000;
/** workerd closes a connection that is idle for five seconds, and a request that is sent just then is lost. */
const EDGE_IDLE_MS = 1000;
/** Longer than clients keep an idle connection, so that it is they who close it. */
const CALLER_IDLE_MS = 600_000;

/**
 * Passes TCP connections to workerd, which notices that a caller has left only when the connection is reset.
 * So a caller's ordinary close is passed on as a reset. Connections wait until `edgePort` is known.
 * One that is passed on takes two open files, so in a burst most wait their turn with one.
 * A caller that is idle between requests keeps its connection, and gets a new one to workerd with its next.
 */
export async function startRelay(
  host: string,
  port: number,
  edgePort: () => Promise<number>,
  openFiles = openFileLimit(),
): Promise<Relay> {
  const maxPassed = Math.min(MAX_PASSED, Math.ceil(openFiles / 8));
  const maxCallers = openFiles - maxPassed - 2 * SPARE_FILES;
  const callers = new Set<Socket>();
  const waiting = new Map<Socket, PassThrough>();
  const idle = new Set<Socket>();
  let passed = 0;

  /** Resolves when the connection to the edge has closed. */
  async function relay(caller: Socket, sent: PassThrough): Promise<void> {
    const target = await edgePort();
    if (caller.destroyed) return;
    const edge = connect({ host: "127.0.0.1", port: target, noDelay: true });
    // After an early answer such as 413, the rest of the body is read and dropped, or the caller would see a reset.
    const finish = (): void => {
      sent.unpipe(edge).resume();
      caller.end();
    };
    edge.on("error", finish).on("end", finish);
    const reset = (): Socket =>
      edge.connecting || edge.readyState !== "open" ? edge.destroy() : edge.resetAndDestroy();
    caller.on("close", reset);
    join(caller, sent, edge, () => {
      if (!caller.writable) return;
      caller.off("close", reset);
      sent.unpipe(edge);
      edge.destroy();
      awaitRequest(caller, sent);
    });
    await new Promise((resolve) => edge.on("close", resolve));
  }

  function markIdle(caller: Socket): void {
    idle.add(caller.setTimeout(CALLER_IDLE_MS));
  }

  function awaitRequest(caller: Socket, sent: PassThrough): void {
    markIdle(caller);
    caller.once("data", () => {
      idle.delete(caller.setTimeout(0));
      waiting.set(caller, sent);
      passWaiting();
    });
  }

  function drop(caller: Socket): void {
    for (const group of [callers, waiting, idle]) group.delete(caller);
    caller.destroy();
  }

  function passWaiting(): void {
    for (const [caller, sent] of waiting) {
      if (passed >= maxPassed) return;
      waiting.delete(caller);
      passed++;
      void relay(caller, sent)
        .catch(() => caller.destroy())
        .finally(() => {
          passed--;
          passWaiting();
        });
    }
  }

  const server = createServer({ noDelay: true }, (caller) => {
    caller.on("error", () => caller.destroy());
    const [longestIdle] = idle;
    if (callers.size >= maxCallers && longestIdle) drop(longestIdle);
    if (callers.size >= maxCallers) return refuse(caller);
    callers.add(caller);
    // A small request is read while it waits, since only then is it seen that its caller has given up.
    waiting.set(caller, caller.pipe(new PassThrough(), { end: false }));
    caller.on("close", () => drop(caller)).on("timeout", () => drop(caller));
    // A caller may not look at a connection that workerd has closed until it next needs one.
    caller.on("finish", () => markIdle(caller));
    passWaiting();
  });
  server.maxConnections = maxCallers + SPARE_FILES;
  await once(server.listen({ host, port, backlog: BACKLOG }), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    close() {
      server.close();
      waiting.clear();
      for (const caller of callers) caller.destroy();
    },
  };
}

/** Passes bytes both ways until `edge` closes. Calls `onIdle` when nothing has been under way for a while. */
function join(caller: Socket, sent: PassThrough, edge: Socket, onIdle: () => void): void {
  const exchanges = new Exchanges();
  const timer = setTimeout(() => {
    if (exchanges.isIdle && sent.readableLength + sent.writableLength === 0) onIdle();
  }, EDGE_IDLE_MS);
  const onRequest = (bytes: Buffer): void => exchanges.asked(bytes);
  const onDrain = (): Socket => edge.resume();
  sent.on("data", onRequest).pipe(edge, { end: false });
  caller.on("drain", onDrain);
  edge.on("data", (bytes) => {
    if (caller.writable && !caller.write(exchanges.answered(bytes))) edge.pause();
    timer.refresh();
  });
  edge.on("close", () => {
    clearTimeout(timer);
    sent.off("data", onRequest);
    caller.off("drain", onDrain);
  });
}

function refuse(caller: Socket): void {
  const message = "The platform has as many connections as its limit on open files allows. Retry shortly.";
  const body = JSON.stringify({ error: { code: "overloaded", message, request_id: "" } } satisfies ErrorResponse);
  const headers = ["retry-after: 1", "connection: close", "content-type: application/json"];
  const answer = ["HTTP/1.1 503 Service Unavailable", ...headers, `content-length: ${body.length}`, "", body];
  caller.once("data", () => caller.end(answer.join("\r\n")));
  setTimeout(() => caller.destroy(), REFUSAL_PATIENCE_MS).unref();
}

/** Node raises its own limit to the hard one, and tells it only in its report. Windows has none. */
function openFileLimit(): number {
  // A full report looks up the name of each socket's address.
  Object.assign(process.report, { excludeNetwork: true });
  const { userLimits } = process.report.getReport() as { userLimits?: { open_files?: { soft: number | string } } };
  return Number(userLimits?.open_files?.soft) || Number.POSITIVE_INFINITY;
}
