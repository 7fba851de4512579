// A real worker behind two gateways, which can cut or hold back what passes.
import { once } from "node:events";
import { createServer, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { afterAll, expect, test, vi } from "vitest";
import { checks, newCustomer } from "../support/customers.ts";
import { sums, withJobs } from "../support/jobs.ts";
import { startEdge, startWorker } from "../support/workers.ts";

type Meddling = (
  line: ReturnType<typeof JSON.parse>,
  response: ServerResponse,
  pass: (other?: string) => void,
) => unknown;

const worker = await startWorker();
let meddlings: Meddling[] = [];
const cut: Meddling = (_, response) => response.destroy();
const full: Meddling = ({ id }, response) =>
  response.end(`\n${JSON.stringify({ id, error: { code: "overloaded", message: "No room." } })}\n`);
// As long as the true one, since the gateway keeps the request's headers.
const ofOtherVersion: Meddling = (line, _, pass) =>
  pass(JSON.stringify({ ...line, version: line.version.replace(/\d/g, "9") }));

async function startGateway() {
  const server = createServer(async (incoming, response) => {
    const { url, method, headers } = incoming;
    const body = await text(incoming);
    const pass = (sent = body) =>
      request(worker.url + url, { method, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode ?? 0)),
      )
        .on("error", () => response.destroy())
        .end(sent);
    const meddle = (url === "/calls" || url === "/streams") && meddlings.shift();
    if (meddle) meddle(JSON.parse(body), response, pass);
    else pass();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  server.keepAliveTimeout = 0;
  afterAll(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const edge = await startEdge([await startGateway(), await startGateway()]);

test.for([
  ["lost three times is charged once", [cut, cut, cut], undefined],
  ["lost four times is given up", [cut, cut, cut, cut], "worker_unavailable"],
  ["that one worker has no room for goes to the other", [full], undefined],
  ["that neither has room for is refused", [full, full], "overloaded"],
  ["that meets a worker of another version goes to the other", [ofOtherVersion], undefined],
  ["that meets only workers of another version is refused", [ofOtherVersion, ofOtherVersion], "worker_unavailable"],
] as const)("a call %s", async ([, faults, code]) => {
  const customer = await newCustomer(edge, 100);
  meddlings = [...faults];
  const { body } = await customer.call("/v1/score", checks(1));
  expect([body.error?.code, meddlings]).toEqual([code, []]);
  expect(await customer.balance()).toEqual({ balance_micros: code ? 100 : 98, held_micros: 0 });
});

test("a lost call's pass has ended when its successor starts, and a download fails over", async () => {
  const api = withJobs(edge.url, (await newCustomer(edge)).key);
  const attempts = [];
  const noting =
    (then: Meddling): Meddling =>
    (line, response, pass) => {
      attempts.push({ ...line.call, goOn: pass });
      then(line, response, pass);
    };
  meddlings = [noting(cut), noting(() => {})];
  const uploading = api.dataset(sums(3));
  await vi.waitFor(() => expect(attempts).toHaveLength(2), { timeout: 60_000 });
  const read = async ({ pass, files }) =>
    (await fetch(`${pass.url}/${files[0].blob}/0`, { headers: { authorization: `Bearer ${pass.token}` } })).status;
  expect(await Promise.all(attempts.map(read))).toEqual([401, 200]);
  attempts[1].goOn();

  const id = await uploading;
  meddlings = [cut];
  expect(await api.lines(`/v1/datasets/${id}/rows`)).toHaveLength(3);
  expect(meddlings).toEqual([]);
});
