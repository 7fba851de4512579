// Packs the package, installs it in an empty folder, and uses its command and its client there.
import assert from "node:assert";
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

const [folder] = process.argv.slice(2).map((path) => resolve(path));
assert(folder, "name an empty folder");
mkdirSync(folder, { recursive: true });
const run = (command: string, args: string[], cwd = folder): string =>
  execFileSync(command, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
const readJson = (path: string) => JSON.parse(readFileSync(path, "utf8"));

run("npm", ["pack", "--silent", "--pack-destination", folder], ".");
const tarball = readdirSync(folder).find((name) => name.endsWith(".tgz"));
writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));
run("npm", ["install", "--no-audit", "--no-fund", `./${tarball}`]);

const { name, group } = readJson("test/fixtures/cases.json")[0];
const expected: { logits: [number] }[] = readJson("test/fixtures/references/qwen3.json").cases[name];
writeFileSync(join(folder, "rows.jsonl"), `${JSON.stringify(group)}\n`);
const scorer = resolve("test/fixtures/checkpoints/qwen3");
const output = run("npx", ["--no", "--", "rewardline", "score", "rows.jsonl", "--scorer", scorer, "--data", "data"]);
const { results } = JSON.parse(output);
assert.equal(results.length, expected.length);
for (const [index, { logits }] of expected.entries()) {
  assert(Math.abs((results[index].score ?? Number.NaN) - logits[0]) < 1e-4, `completion ${index} is off in ${output}`);
}

writeFileSync(
  join(folder, "use.ts"),
  'import { Rewardline, type ScoreResponse } from "rewardline";\n' +
    'export const score = (): Promise<ScoreResponse> => new Rewardline().score({ scorer: "a/b", groups: [] });\n',
);
const compiler = resolve("node_modules/typescript/bin/tsc");
run(process.execPath, [compiler, "--strict", "--skipLibCheck", "--module", "nodenext", "use.ts"]);
run(process.execPath, ["use.js"]);
console.log(`${tarball} installs, matches transformers on ${results.length} completions, and exports its client.`);
