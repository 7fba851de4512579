import { setMaxListeners } from "node:events";
import type { Dispatcher } from "undici";
import type { OpenEndpoint } from "../../shared/worker-protocol.ts";
import { RecentValues } from "../recent-values.ts";
import { endpointDispatcher } from "./addresses.ts";
import { EndpointCaller } from "./caller.ts";
import { Lane } from "./lane.ts";

/** The way out to every registered endpoint. It keeps connections, and nothing of an endpoint that is not in use. */
export class Endpoints {
  readonly #allowsPrivate: boolean;
  readonly #lanes = new Map<string, Lane>();
  /** One for each account, since an open connection would show that another uses the same host. */
  readonly #dispatchers = new RecentValues<Promise<Dispatcher>>({ count: 1024, size: Infinity });

  constructor(allowsPrivate: boolean) {
    this.#allowsPrivate = allowsPrivate;
  }

  /** Lends a caller, whose calls stop when `signal` aborts or `use` ends. */
  async withCaller<Done>(
    endpoint: OpenEndpoint,
    signal: AbortSignal,
    use: (caller: EndpointCaller) => Promise<Done>,
  ): Promise<Done> {
    const dispatcher = await this.#dispatchers.get(endpoint.account, "", () => endpointDispatcher(this.#allowsPrivate));
    signal.throwIfAborted();
    const key = JSON.stringify([endpoint.account, endpoint.name, endpoint.url]);
    const lane = this.#lanes.get(key) ?? new Lane();
    const user = new AbortController();
    const stop = (): void => user.abort(signal.reason);
    setMaxListeners(0, user.signal);
    signal.addEventListener("abort", stop);
    this.#lanes.set(key, lane);
    lane.limit = endpoint.max_concurrency;
    lane.users.add(user);
    try {
      return await use(new EndpointCaller(endpoint, lane, dispatcher, user.signal));
    } finally {
      signal.removeEventListener("abort", stop);
      stop();
      lane.users.delete(user);
      if (lane.users.size === 0) this.#lanes.delete(key);
    }
  }
}
