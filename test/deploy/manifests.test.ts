// The commands, variables and probes of the deployment files, run as plain processes. CI checks their schemas apart.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { type Environment, isolated, startCommand, startProcess } from "../support/command.ts";
import { scratchFolder } from "../support/scratch.ts";

const SECRETS = { REWARDLINE_WORKER_TOKEN: "worker-token-for-tests", REWARDLINE_API_KEY: "operator-key-for-tests" };
const dockerfile = readFileSync("gpu-workers/Dockerfile", "utf8");
const manifest = (name: string) => parse(readFileSync(`gpu-workers/deploy/${name}`, "utf8"), { merge: true });

/** The one value that both images give an instruction. */
function instruction(pattern: RegExp): string[] {
  const [cuda, cpu] = [...dockerfile.matchAll(pattern)].map(([, json]) => JSON.parse(json));
  expect(cuda).toEqual(cpu);
  return cpu;
}

async function start(args: string[], variables: Environment) {
  expect(args.join(" ")).toMatch(/--host[ =]0\.0\.0\.0/);
  const env = isolated({ ...variables, HOME: scratchFolder() });
  const command = startCommand([...args, "--host=127.0.0.1", "--port=0"], env);
  const [url] = await command.printed(/http:\/\/[\d.]+:\d+/);
  return { ...command, url };
}

async function healthCheck(url: string) {
  const [, ...args] = instruction(/^ +CMD (\[.*)$/gm);
  return (await startProcess(process.execPath, args, isolated({ PORT: new URL(url).port })).ended).status;
}

test("Compose's services are healthy, and score together", async () => {
  const { services } = manifest("compose.yaml");
  const variablesOf = (name: string) =>
    Object.fromEntries(
      Object.entries(services[name].environment).map(([variable, value]) => [
        variable,
        SECRETS[variable] ?? value ?? undefined,
      ]),
    );
  const [models, verifiers] = await Promise.all(
    ["models", "verifiers"].map((name) => start(instruction(/^CMD (\[.*)$/gm), variablesOf(name))),
  );
  const args = services.edge.command.map((arg: string) =>
    arg.replace("http://models:8080", models.url).replace("http://verifiers:8080", verifiers.url),
  );
  const edge = await start(args, variablesOf("edge"));
  expect(await Promise.all([edge, models, verifiers].map(({ url }) => healthCheck(url)))).toEqual([0, 0, 0]);

  const parts = { right: { type: "math" }, model: resolve("test/fixtures/checkpoints/qwen3") };
  for (const [part, scorer] of Object.entries(parts)) {
    const response = await fetch(`${edge.url}/v1/score`, {
      method: "POST",
      headers: { authorization: `Bearer ${SECRETS.REWARDLINE_API_KEY}` },
      body: JSON.stringify({ scorer, groups: [{ prompt: "1 + 1?", reference: "2", completions: ["\\boxed{2}"] }] }),
    });
    const [{ score }] = (await response.json()).groups[0].results;
    expect(score).toEqual(part === "right" ? 1 : expect.any(Number));
  }
  await models.stop();
  expect(await healthCheck(models.url)).toBe(1);
});

test.each(["models", "verifiers"])(
  "Knative's pool of %s has its role, passes its probes and drains in time",
  async (role) => {
    const { metadata, spec } = manifest(`knative/${role}.yaml`).spec.template;
    const [{ args, readinessProbe, livenessProbe }] = spec.containers;
    expect(metadata.annotations["autoscaling.knative.dev/min-scale"]).toBe("0");
    expect(Number(/--drain-seconds=(\d+)/.exec(args.join(" "))?.[1])).toBeLessThan(spec.timeoutSeconds);

    const worker = await start(args, SECRETS);
    for (const { httpGet } of [readinessProbe, livenessProbe])
      expect((await fetch(worker.url + httpGet.path)).status).toBe(200);
    const headers = { authorization: `Bearer ${SECRETS.REWARDLINE_WORKER_TOKEN}` };
    expect(await (await fetch(`${worker.url}/status`, { headers })).json()).toMatchObject({ role });
    expect((await worker.stop()).status).toBe(0);
  },
);
