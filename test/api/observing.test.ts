import { once } from "node:events";
import { connect } from "node:net";
import { expect, test, vi } from "vitest";
import { checkpoint } from "../support/checkpoints.ts";
import { jsonLines } from "../support/command.ts";
import { dataFolderWith } from "../support/database.ts";
import { asLines, withJobs } from "../support/jobs.ts";
import { KEY, startPlatform } from "../support/platform.ts";
import { startEdge, startWorker, TOKEN } from "../support/workers.ts";

const MARKER = "confidential";
// The database's own message has the marker, as have the parameters that Drizzle quotes.
const failing = (write: string, table: string, when = "TRUE") =>
  `CREATE TRIGGER no_${table} BEFORE ${write} ON ${table} WHEN ${when} BEGIN SELECT RAISE(FAIL, '${MARKER}'); END`;
const platform = await startPlatform({
  data: await dataFolderWith(failing("INSERT", "scorers"), failing("UPDATE", "datasets", "NEW.status = 'ready'")),
});

async function lineOf(id: string) {
  await vi.waitFor(() => expect(platform.output.stderr).toMatch(new RegExp(`${id}.*\n`)), { timeout: 30_000 });
  return JSON.parse(platform.output.stderr.split("\n").find((line) => line.includes(id)) ?? "");
}

test("the operator reads the local worker's metrics from the edge", async () => {
  const { usage } = await platform.score(checkpoint("llama"), [{ prompt: MARKER, completions: ["one", "two"] }]);
  const response = await fetch(`${platform.url}/v1/metrics`, { headers: { authorization: `Bearer ${KEY}` } });
  expect(response.headers.get("content-type")).toBe("text/plain; version=0.0.4");
  expect((await response.text()).split("\n")).toEqual(
    expect.arrayContaining([
      `rewardline_input_tokens_total ${usage.input_tokens}`,
      'rewardline_results_total{type="score"} 2',
    ]),
  );
});

test("a failed request and a failed job are logged by their ids, without their text", async () => {
  const { body } = await platform.call("/v1/scorers", { name: MARKER, scorer: { type: "field", path: MARKER } });
  expect(body.error.code).toBe("storage_failed");
  expect(await lineOf(body.error.request_id)).toMatchObject({
    level: "error",
    event: "request_failed",
    request_id: body.error.request_id,
    storing: "the scorer",
    code: expect.stringMatching(/^SQLITE_CONSTRAINT/),
    stack: expect.stringMatching(/^ +at /),
  });

  const rows = asLines([{ prompt: MARKER, completion: MARKER, [MARKER]: 1 }]);
  const { id } = (await withJobs(platform.url, KEY).sendBytes(`/v1/datasets?name=${MARKER}.jsonl`, rows)).body;
  expect(await lineOf(id)).toMatchObject({
    event: "job_failed",
    request_id: id,
    code: expect.stringMatching(/^SQLITE_/),
  });

  const { stdout, stderr } = await platform.stop();
  expect(new Set(jsonLines(stderr).map(({ request_id }) => request_id))).toEqual(new Set([body.error.request_id, id]));
  expect(stdout + stderr).not.toContain(MARKER);
});

test("a worker logs a job's calls by the job's id, and nothing for a request that its sender cut off", async () => {
  const worker = await startWorker();
  const socket = connect(Number(new URL(worker.url).port), "127.0.0.1");
  socket.end(
    `POST /cancel HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer ${TOKEN}\r\ncontent-length: 99\r\n\r\n{`,
  );
  await once(socket.resume(), "close");

  const edge = await startEdge([worker.url]);
  expect(await edge.call("/v1/metrics")).toMatchObject({ status: 404, body: { error: { code: "not_found" } } });
  const jobs = withJobs(edge.url, KEY);
  const dataset = await jobs.dataset([{ prompt: MARKER, completion: MARKER, reference: MARKER }]);
  const { id } = await jobs.completed({ dataset, scorer: "text" });
  const { stderr } = await worker.stop();
  expect(jsonLines(stderr)).toContainEqual(expect.objectContaining({ type: "verify", request_id: id, completions: 1 }));
  expect(stderr).not.toMatch(new RegExp(`${MARKER}|request_failed`));
});
