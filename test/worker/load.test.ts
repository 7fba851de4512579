import { request } from "node:http";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { checkpoint, model } from "../support/checkpoints.ts";
import { KEY, startPlatform, type TestPlatform } from "../support/platform.ts";
import { endlessGroups, slowCheckpoint } from "../support/slow-checkpoint.ts";

const [platform, narrow] = await Promise.all([startPlatform(), startPlatform({ args: ["--max-queue", "500"] })]);
const patiently = { timeout: 30_000, interval: 50 };

/** Sends many minutes of work on a socket of its own, and returns the socket once that work is running. */
async function startEndless(target: TestPlatform) {
  const scorer = slowCheckpoint();
  const body = JSON.stringify({ scorer, groups: endlessGroups() });
  const socket = connect(Number(new URL(target.url).port), "127.0.0.1");
  const headers = [`Authorization: Bearer ${KEY}`, "Host: localhost", `Content-Length: ${body.length}`];
  socket.write(`POST /v1/score HTTP/1.1\r\n${headers.join("\r\n")}\r\n\r\n${body}`);
  // Its model is recorded just before it is queued.
  await vi.waitFor(async () => {
    expect((await target.call("/v1/models")).body.models).toContainEqual(expect.objectContaining({ name: scorer }));
  }, patiently);
  await sleep(500);
  return { socket, short: { scorer, groups: [{ prompt: "Hi", completions: ["Hello"] }] } };
}

test("a short request, another model and health are not stuck behind a long request", async () => {
  const { socket, short } = await startEndless(platform);
  for (const prompt of ["one", "two", "three"]) await platform.scores(short.scorer, prompt, ["Hello"]);
  expect(await platform.scores(checkpoint("bert"), "Hi", ["Hello"])).toHaveLength(1);
  expect((await platform.call("/health")).status).toBe(200);
  expect(socket.bytesRead).toBe(0);
  socket.destroy();
});

test.for(["end", "resetAndDestroy"])(
  "a full queue answers 503, and empties when its caller leaves by %s",
  async (leave) => {
    const { socket, short } = await startEndless(narrow);
    const answered = (status: number) =>
      vi.waitFor(async () => {
        const answer = await narrow.call("/v1/score", short);
        expect(answer.status).toBe(status);
        return answer;
      }, patiently);
    const refused = await answered(503);
    expect([refused.body.error.code, refused.headers.get("retry-after")]).toEqual(["overloaded", "1"]);
    socket[leave]();
    await answered(200);
    socket.destroy();
  },
);

test("2,000 one-completion calls at once, each on a new connection, are all answered", async () => {
  const scorer = checkpoint("llama");
  const groups = Array.from({ length: 2000 }, (_, index) => ({ prompt: `Q${index >> 3}`, completions: [`${index}`] }));
  const send = (group) =>
    new Promise((resolve, reject) => {
      const options = { method: "POST", agent: false, headers: { authorization: `Bearer ${KEY}` } };
      request(`${platform.url}/v1/score`, options, (response) => response.toArray().then(resolve, reject))
        .on("error", reject)
        .end(JSON.stringify({ scorer, groups: [group] }));
    }).then((chunks) => JSON.parse(chunks.join("")));
  const answers = await Promise.all(groups.map(send));
  expect(answers.flatMap(({ error }) => error ?? [])).toEqual([]);
  expect(answers.flatMap((answer) => answer.groups)).toEqual((await platform.score(scorer, groups)).groups);
});

test.for([" the".repeat(100_000), "a".repeat(4_000_000), " ".repeat(1_000_000), "<|eot_id|>".repeat(100_000)])(
  "a completion of one piece repeated (%#) gets a verdict",
  async (repeats) => {
    const judged = (truncate: boolean) => platform.results(model("qwen3", { truncate }), "Hi", [repeats, "Hello"]);
    const [refused, truncated, health] = await Promise.all([judged(false), judged(true), platform.call("/health")]);
    expect(refused).toMatchObject([{ score: null, error: { code: "input_too_long" } }, { error: null }]);
    expect(truncated).toMatchObject([{ error: null, truncated: true }, { error: null }]);
    expect(health.status).toBe(200);
  },
);
