import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

export interface Relay {
  port: number;
  close(): void;
}

/** A trainer can open thousands of connections in one moment. */
const BACKLOG = 8192;

/**
 * Passes TCP connections to workerd, which notices that a caller has left only when the connection is reset.
 * So a caller's ordinary close is passed on as a reset. Connections wait until `edgePort` is known.
 */
export async function startRelay(host: string, port: number, edgePort: () => Promise<number>): Promise<Relay> {
  const callers = new Set<Socket>();

  async function relay(caller: Socket): Promise<void> {
    callers.add(caller);
    caller.on("error", () => caller.destroy()).on("close", () => callers.delete(caller));
    const target = await edgePort();
    if (caller.destroyed) return;
    const edge = connect({ host: "127.0.0.1", port: target, noDelay: true });
    // After an early answer such as 413, the rest of the body is read and dropped, or the caller would see a reset.
    const finish = (): void => void caller.unpipe(edge).resume().end();
    edge.on("error", finish).on("end", finish);
    caller.on("close", () => (edge.connecting || edge.readyState !== "open" ? edge.destroy() : edge.resetAndDestroy()));
    caller.pipe(edge, { end: false }).pipe(caller, { end: false });
  }

  const server = createServer({ noDelay: true }, (caller) => void relay(caller).catch(() => caller.destroy()));
  await once(server.listen({ host, port, backlog: BACKLOG }), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    close() {
      server.close();
      for (const caller of callers) caller.destroy();
    },
  };
}
