// Runs on workerd, around the built edge. It measures what Cloudflare limits and Miniflare does not, and can lose and
// repeat the queue's messages.
import { AsyncLocalStorage } from "node:async_hooks";
import edge, { Account as RealAccount } from "../../dist/edge/index.js";

const invocation = new AsyncLocalStorage();
const peaks = { queries: 0, subrequests: 0, parameters: 0, valueBytes: 0, sqlBytes: 0, messages: 0, messageBytes: 0 };
const messages = { sent: 0, dropped: 0, repeated: 0 };
const reach = (name, amount) => (peaks[name] = Math.max(peaks[name], amount));
const bytesOf = (value) => new TextEncoder().encode(typeof value === "string" ? value : JSON.stringify(value)).length;
const within = (work) => invocation.run({ queries: 0, subrequests: 0 }, work);

function count(queries = 0) {
  const own = invocation.getStore();
  own.queries += queries;
  reach("queries", own.queries);
  reach("subrequests", ++own.subrequests);
}

function statement(real) {
  const query =
    (name) =>
    (...options) =>
      count(1) ?? real[name](...options);
  return {
    ...{ real, all: query("all"), raw: query("raw"), run: query("run"), first: query("first") },
    bind(...values) {
      reach("parameters", values.length);
      for (const value of values) reach("valueBytes", bytesOf(value));
      return statement(real.bind(...values));
    },
  };
}

function watched({ DB, BLOBS, JOBS, ...rest }) {
  const ofBlobs = ["get", "put", "list", "delete"].map((name) => [name, (...all) => count() ?? BLOBS[name](...all)]);
  return {
    ...rest,
    BLOBS: Object.fromEntries(ofBlobs),
    DB: {
      prepare: (sql) => reach("sqlBytes", bytesOf(sql)) && statement(DB.prepare(sql)),
      batch: (statements) => count(statements.length) ?? DB.batch(statements.map(({ real }) => real)),
    },
    JOBS: {
      async sendBatch(batch) {
        count();
        reach("messages", batch.length);
        reach("messageBytes", bytesOf(batch));
        const copies = COPIES[messages.sent++ % COPIES.length];
        messages.dropped += Number(copies === 0);
        messages.repeated += Number(copies > 1);
        for (let copy = 0; copy < copies; copy++) await JOBS.sendBatch(batch, { delaySeconds: copy >> 1 });
      },
    },
  };
}

const realFetch = fetch;
globalThis.fetch = (...all) => count() ?? realFetch(...all);

export class Account extends RealAccount {
  constructor(state, env) {
    super(state, watched(env));
  }
  fetch(request) {
    return within(() => super.fetch(request));
  }
  wake(...all) {
    return within(() => super.wake(...all));
  }
  cancel(id) {
    return within(() => super.cancel(id));
  }
  alarm() {
    return within(() => super.alarm());
  }
}

export default {
  queue: edge.queue,
  async fetch(request, env, context) {
    if (!request.url.endsWith("/watched")) return within(() => edge.fetch(request, watched(env), context));
    const { objects } = await env.BLOBS.list();
    return Response.json({ peaks, messages, blobs: objects.map(({ key }) => key) });
  },
};
