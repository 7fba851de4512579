import { once } from "node:events";
import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { nodeFinding } from "../../cli/doctor/machine.ts";
import { COMMAND, type Environment, isolated, jsonLines, startProcess } from "../support/command.ts";
import { KEY } from "../support/platform.ts";
import { scratchFolder } from "../support/scratch.ts";
import { startEdge, startWorker } from "../support/workers.ts";

const MODEL = resolve("test/fixtures/checkpoints/qwen3");
/** Spares the tests that are not about the sandbox from starting it. */
const NO_PYTHON = { REWARDLINE_PYTHON: "no-such-python" };

async function doctor(args: string[], variables: Environment = {}, program = COMMAND) {
  const env = isolated({ ...NO_PYTHON, ...variables });
  const { status, stdout } = await startProcess(process.execPath, [program, "doctor", "--json", ...args], env).ended;
  const found = Object.fromEntries(
    jsonLines(stdout).map(({ check, status, detail }) => [check, `${status}: ${detail}`]),
  );
  return { status, found };
}

async function listen(answer: RequestListener) {
  const server = createServer(answer).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test("a new machine has no fault, and is left as it was", async () => {
  const data = join(scratchFolder(), "new");
  const { HOME, REWARDLINE_PYTHON, REWARDLINE_REQUIRE_SANDBOX } = process.env;
  const { status, found } = await doctor(["--data", data], { HOME, REWARDLINE_PYTHON });
  expect(found).toEqual({
    Node: expect.stringContaining(`ok: ${process.versions.node}`),
    "ONNX Runtime": expect.stringMatching(/^ok: 1\.\d+\.\d+$/),
    tokenizers: "ok: loaded",
    workerd: expect.stringMatching(/^ok: workerd 20/),
    sandbox: expect.stringMatching(REWARDLINE_REQUIRE_SANDBOX ? /^ok: bubblewrap confines/ : /^(ok|note): /),
    CUDA: expect.stringMatching(/^(ok|note): /),
    "data folder": expect.stringContaining("will be made at first use"),
    platform: expect.stringMatching(/^ok: none is serving/),
    key: expect.stringMatching(/^ok: none is needed/),
  });
  expect(status).toBe(0);
  expect(existsSync(data)).toBe(false);
});

test.each([
  ["18.20.8", "fault"],
  ["20.9.0", "fault"],
  ["20.20.0", "ok"],
  ["22.1.0", "ok"],
])("Node %s is %s", (version, status) => {
  expect(nodeFinding(version).status).toBe(status);
});

test("a broken install, a missing GPU and a missing Python each get their remedy", async () => {
  const root = scratchFolder();
  for (const name of ["dist", "migrations", "package.json"]) cpSync(name, join(root, name), { recursive: true });
  mkdirSync(join(root, "node_modules"));
  for (const name of readdirSync("node_modules").filter((name) => name !== "onnxruntime-node")) {
    symlinkSync(resolve("node_modules", name), join(root, "node_modules", name));
  }
  const filter = (path: string) => !path.endsWith("/bin");
  cpSync("node_modules/onnxruntime-node", join(root, "node_modules/onnxruntime-node"), { recursive: true, filter });

  const { status, found } = await doctor([], { REWARDLINE_DEVICE: "cuda" }, join(root, "dist/rewardline.js"));
  expect(found["ONNX Runtime"]).toMatch(/^fault: .*onnxruntime_binding\.node.*Install Rewardline again/);
  expect(found.CUDA).toMatch(/^fault: REWARDLINE_DEVICE asks for it/);
  expect(found.sandbox).toMatch(/^note: .*(Install Python 3\.9|Run the worker on Linux)/);
  expect(found.workerd).toMatch(/^ok/);
  expect(status).toBe(2);
});

test("a data folder that is a file, or from a newer version, is a fault", async () => {
  const data = scratchFolder();
  writeFileSync(join(data, "format"), "9999_later.sql\n");
  expect((await doctor(["--data", data])).found["data folder"]).toMatch(/^fault: .*newer/);
  expect((await doctor(["--data", join(data, "format")])).found["data folder"]).toMatch(/^fault: .*not a folder/);
  expect(readdirSync(data)).toEqual(["format"]);
});

test("the URL that a killed platform left is not called, and a key that others can read is noted", async () => {
  const data = scratchFolder();
  let calls = 0;
  const url = await listen((_, response) => response.end(`${++calls}`));
  for (const [name, text] of Object.entries({ url, lock: "", "operator-key": KEY }))
    writeFileSync(join(data, name), text);
  for (const path of [data, join(data, "operator-key")]) chmodSync(path, 0o755);
  const { found } = await doctor(["--data", data]);
  expect(found["data folder"]).toMatch(/^note: .*chmod 700/);
  expect(found.platform).toMatch(/^ok: none is serving/);
  expect(calls).toBe(0);
});

test("a URL that is not Rewardline's is a fault, and is sent no key", async () => {
  const sent: unknown[] = [];
  const url = await listen(({ headers }, response) => response.end(`${sent.push(headers.authorization)}`));
  const { status, found } = await doctor([], { REWARDLINE_URL: url, REWARDLINE_API_KEY: KEY });
  expect(found.platform).toMatch(/^fault: .*Check the URL/);
  expect(sent).toEqual([undefined]);
  expect(status).toBe(2);
});

test("a platform's key is tried, and its pools only with --wake", async () => {
  const [models, verifiers] = await Promise.all([startWorker(), startWorker({ env: NO_PYTHON })]);
  const edge = await startEdge([`models=${models.url}`, `verifiers=${verifiers.url}`], ["--worker-wait-seconds", "2"]);
  const remote = { REWARDLINE_URL: edge.url, REWARDLINE_API_KEY: KEY };

  const refused = await doctor(["--wake", "--data", edge.data], { REWARDLINE_API_KEY: "another-key" });
  expect(refused.found.platform).toBe(`ok: ${edge.url} is serving`);
  expect(refused.found.key).toMatch(/^fault: REWARDLINE_API_KEY is refused/);

  const asleep = await doctor([], remote);
  expect(asleep.found).toMatchObject({ key: "ok: REWARDLINE_API_KEY is accepted", workers: expect.any(String) });
  expect([...models.logged(), ...verifiers.logged()].filter(({ event }) => event === "call")).toEqual([]);

  await edge.scores(MODEL, "Hello", ["Hi"]);
  const awake = await doctor(["--wake"], remote);
  expect(awake.found["model workers"]).toBe(`ok: one answered for ${MODEL}`);
  expect(awake.found["verifier workers"]).toMatch(/^note: .*Python is never run unconfined/);
  expect(awake.status).toBe(0);

  await models.stop();
  const down = await doctor(["--wake"], remote);
  expect(down.found["model workers"]).toMatch(/^fault: /);
  expect(down.status).toBe(2);
});
