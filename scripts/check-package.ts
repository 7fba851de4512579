// Installs the package outside the checkout in both documented ways, and uses it there.
import assert from "node:assert";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { DASHBOARD_PATH } from "../shared/dashboard.ts";

assert(process.argv[2], "name an empty folder");
const folder = resolve(process.argv[2]);
const QUIET = ["--no-audit", "--no-fund", "--prefer-offline", "--loglevel=error"];
// What the checkout, npx or a user's platform has set must not help the installs.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^REWARDLINE_|ONNXRUNTIME|^npm_config_local_prefix$/i.test(name)),
);

function run(command: string, args: string[], cwd = folder, variables = {}): string {
  const stdio = ["ignore", "pipe", "inherit"] as const;
  return execFileSync(command, args, { cwd, env: { ...env, ...variables }, encoding: "utf8", stdio: [...stdio] });
}

/** With no install script, which is also how npm 12 installs by default. Returns the command's path. */
function installTarball(): string {
  const tarball = run("npm", ["pack", "--silent", "--pack-destination", folder], ".").trim();
  const prefix = join(folder, "global");
  run("npm", ["install", "--global", "--ignore-scripts", "--prefix", prefix, ...QUIET, `./${tarball}`]);
  return join(prefix, "bin/rewardline");
}

/** From a new repository of the working tree, so that what is not yet committed is checked too. */
function installFromGit(project: string): string {
  const repository = join(folder, "rewardline.git");
  run("git", ["init", "--quiet", "--bare", repository]);
  const git = [
    "--git-dir",
    repository,
    "--work-tree",
    ".",
    "-c",
    "user.name=check",
    "-c",
    "user.email=check@localhost",
  ];
  run("git", [...git, "add", "--all"], ".");
  run("git", [...git, "commit", "--quiet", "--no-gpg-sign", "--message", "The working tree"], ".");
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), JSON.stringify({ private: true, type: "module" }));
  const url = `git+${pathToFileURL(repository)}`;
  run("npm", ["install", "--allow-git=root", ...QUIET, url], project, { ONNXRUNTIME_NODE_INSTALL: "skip" });
  return join(project, "node_modules/.bin/rewardline");
}

function checkScores(command: string, data: string): void {
  const readJson = (path: string) => JSON.parse(readFileSync(path, "utf8"));
  const scores = (file: string, scorer: string): (number | null)[] => {
    const { results } = JSON.parse(run(command, ["score", file, "--scorer", scorer, "--data", data]));
    return results.map(({ score }: { score: number | null }) => score);
  };
  const { name, group } = readJson("test/fixtures/cases.json")[0];
  const expected: { logits: [number] }[] = readJson("test/fixtures/references/qwen3.json").cases[name];
  writeFileSync(join(folder, "rows.jsonl"), JSON.stringify(group));
  const found = scores("rows.jsonl", resolve("test/fixtures/checkpoints/qwen3"));
  assert.equal(found.length, expected.length);
  for (const [index, { logits }] of expected.entries()) {
    assert(Math.abs((found[index] ?? Number.NaN) - logits[0]) < 1e-4, `completion ${index} is off in ${found}`);
  }
  const sum = { prompt: "What is 1/4 + 1/4?", reference: "1/2", completions: ["\\boxed{0.5}", "\\boxed{1}"] };
  writeFileSync(join(folder, "math.jsonl"), JSON.stringify(sum));
  assert.deepEqual(scores("math.jsonl", "math"), [1, 0]);
}

async function checkDashboard(url: string): Promise<void> {
  const page = await (await fetch(url + DASHBOARD_PATH)).text();
  const script = /<script type="module" src="([^"]+)"/.exec(page)?.[1];
  assert(script, `the dashboard's page names no script: ${page}`);
  const response = await fetch(url + script);
  assert.match(`${response.headers.get("content-type")}`, /^text\/javascript/);
  assert((await response.text()).includes("/v1/score"), "the dashboard's script never scores");
}

async function checkCommand(command: string, data: string): Promise<void> {
  const server = spawn(command, ["serve", "--port", "0", "--data", data], {
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const closed = once(server, "close");
  try {
    const { value: line } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
    const url = /http:\/\/[\d.:]+/.exec(line)?.[0];
    assert(url, `${command} did not serve`);
    await checkDashboard(url);
    checkScores(command, data);
    process.stdout.write(run(command, ["doctor", "--data", data]));
  } finally {
    server.kill();
    await closed;
  }
}

function checkClient(project: string): void {
  writeFileSync(
    join(project, "use.ts"),
    'import { Rewardline, type ScoreResponse } from "rewardline";\n' +
      'export const score = (): Promise<ScoreResponse> => new Rewardline().score({ scorer: "a/b", groups: [] });\n',
  );
  const compiler = resolve("node_modules/typescript/bin/tsc");
  run(process.execPath, [compiler, "--strict", "--skipLibCheck", "--module", "nodenext", "use.ts"], project);
  run(process.execPath, ["use.js"], project);
}

mkdirSync(folder, { recursive: true });
await checkCommand(installTarball(), join(folder, "tarball-data"));
console.log("From its tarball, it matches transformers, checks math and serves the dashboard.");
const project = join(folder, "project");
await checkCommand(installFromGit(project), join(folder, "git-data"));
checkClient(project);
console.log("From git, it does the same and exports its client.");
