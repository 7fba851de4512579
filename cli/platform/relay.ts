import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { PassThrough } from "node:stream";
import type { ErrorResponse } from "../../shared/schemas/error.ts";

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

/**
 * Passes TCP connections to workerd, which notices that a caller has left only when the connection is reset.
 * So a caller's ordinary close is passed on as a reset. Connections wait until `edgePort` is known.
 * One that is passed on takes two open files, so in a burst most wait their turn with one.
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
    caller.on("close", () => (edge.connecting || edge.readyState !== "open" ? edge.destroy() : edge.resetAndDestroy()));
    sent.pipe(edge, { end: false }).pipe(caller, { end: false });
    await new Promise((resolve) => edge.on("close", resolve));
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
    if (callers.size >= maxCallers) return refuse(caller);
    callers.add(caller);
    // A small request is read while it waits, since only then is it seen that its caller has given up.
    waiting.set(caller, caller.pipe(new PassThrough(), { end: false }));
    caller.on("close", () => {
      callers.delete(caller);
      waiting.delete(caller);
    });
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
