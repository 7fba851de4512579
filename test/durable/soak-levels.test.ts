import { expect, test } from "vitest";
import { trendsOf } from "../../bench/soak/levels.ts";

const one = (changes = {}) => ({ pid: 1, kind: "worker", mebibytes: 200, files: 30, ...changes });

test.for([
  ["warming up", (at) => [one({ mebibytes: Math.min(200, 10 * at) })], []],
  ["a collector's sawtooth", (at) => [one({ mebibytes: 200 + 20 * (at % 5) })], []],
  ["a leak of memory", (at) => [one({ mebibytes: 200 + at })], ["mebibytes"]],
  ["a leak of files", (at) => [one({ files: 30 + (at >> 2) })], ["files"]],
  ["a leak of processes", (at) => Array(at >> 3).fill(one({ kind: "files/main" })), ["mebibytes", "files"]],
] as const)("the soak's verdict on %s", ([, sampleAt, growing]) => {
  const trends = trendsOf(Array.from({ length: 100 }, (_, at) => sampleAt(at)));
  expect(trends.filter(({ isLevel }) => !isLevel).map(({ measure }) => measure)).toEqual(growing);
});
