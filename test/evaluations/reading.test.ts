import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import { expect, test } from "vitest";
import { TaskReader } from "../../shared/evaluations/task-reader.ts";
import { taskOptionsOf } from "../../shared/evaluations/tasks.ts";
import { readFileRows } from "../../shared/rows/read-file.ts";
import type { Task } from "../../shared/schemas/metrics.ts";
import { sourceOf } from "../support/reading.ts";

async function read(rows: unknown[] | string, task: Task, completion_metadata = {}, mapping = {}) {
  const reader = new TaskReader({ task: taskOptionsOf(task), completion_metadata });
  const reading = { mapping, alsoRead: reader.paths, onMapping: reader.openFile.bind(reader), warn() {} };
  const all = [];
  for await (const row of readFileRows(sourceOf(rows), reading)) all.push(reader.read(row));
  return { all, labels: all.map(({ told }) => told.map(({ label }) => label)), warnings: reader.finish() };
}

const one = { prompt: "Q", completion: "A" };
const two = { prompt: "Q", completions: ["A", "B"] };
const solution = { problem: "Q", steps: ["a", "b", "c"] };

test("labels are the same as JSON, as CSV, and in Python's notation", async () => {
  const flags = fc.array(fc.array(fc.boolean(), { minLength: 1, maxLength: 4 }), { minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(flags, async (lists) => {
    const rows = lists.map((correct) => ({ prompt: "Q", completions: correct.map(() => "A"), correct }));
    const python = rows.map((row) => ({
      ...row,
      correct: `[${row.correct.map((is) => (is ? "True" : "False")).join(", ")}]`,
    }));
    const numbered = rows.map((row) => ({ ...row, correct: row.correct.map(Number) }));
    for (const file of [rows, numbered, ...[rows, python].map((each) => stringify(each, { header: true }))]) {
      expect((await read(file, "labels")).labels).toEqual(lists);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

test("a label can be in a completion's metadata, and a missing one is warned of", async () => {
  const completions = [{ text: "A", metadata: { label: "no" } }, "B"];
  const { labels, warnings } = await read(
    [
      { ...one, metadata: { label: 1 } },
      { prompt: "Q", completions },
    ],
    "labels",
  );
  expect(labels).toEqual([[true], [false, null]]);
  expect(warnings).toEqual(["task.labels: a value is missing in 1 of the rows, first in Line 2."]);
});

test("ProcessBench's `label` is not taken for a verdict, and an audit needs none", async () => {
  expect((await read([{ ...solution, label: 1, final_answer_correct: false }], "labels")).labels).toEqual([[false]]);
  expect(await read([{ ...solution, label: -1 }], "audit")).toMatchObject({ labels: [[null]], warnings: [] });
});

test("nor does an audit take it from any other file of steps, or from the column of the reference", async () => {
  const rows = [1, -1].map((label) => ({ prompt: "Q", completion: { steps: ["a", "b"] }, label }));
  expect((await read(rows, "audit")).labels).toEqual([[null], [null]]);
  const mapping = { columns: { reference: "label" } };
  expect((await read([{ ...one, label: "1" }], "audit", {}, mapping)).labels).toEqual([[null]]);
});

test("`classification` is a subset for steps alone", async () => {
  const row = { ...solution, label: -1, classification: "c" };
  expect((await read([row], "steps")).all[0].subset).toBe("c");
  expect((await read([{ ...row, subset: "s" }], "outputs")).all[0].subset).toBe("s");
});

test("whole conversations with metadata need no prompt", async () => {
  const question = { role: "user", content: "Q" };
  const [chosen, rejected] = ["A", "B"].map((content) => ({
    messages: [{ role: "assistant", content }],
    metadata: { content },
  }));
  const whole = (side: typeof chosen) => ({ ...side, messages: [question, ...side.messages] });
  for (const prompt of [undefined, "Q"]) {
    const { all } = await read([{ prompt, chosen: whole(chosen), rejected: whole(rejected) }], "preference");
    expect(all[0].row.group).toEqual({ prompt: [question], completions: [chosen, rejected] });
  }
});

test("steps can have a flag each, which also says how many a text has", async () => {
  expect((await read([{ ...one, labels: [true, false] }], "steps")).all[0].told).toMatchObject([{ stepCount: 2 }]);
  const { all } = await read([{ ...solution, labels: [true, false, false] }], "steps");
  expect(all[0].told).toMatchObject([{ wrongSteps: [1, 2], stepCount: 3 }]);
});

test("a named column replaces what a completion has under that name", async () => {
  const row = { prompt: "Q", completions: [{ text: "A", metadata: { r: 0, kept: 1 } }, "B"], scores: [0.5, 0.25] };
  const { all } = await read([row], "outputs", { r: "scores" });
  expect(all[0].row.group.completions).toEqual([
    { text: "A", metadata: { r: 0.5, kept: 1 } },
    { text: "B", metadata: { r: 0.25 } },
  ]);
});

test.for<[Task, object, RegExp]>([
  ["labels", { ...one, label: 0.7 }, /Line 1: "label" has 0.7, where it needs true or false/],
  ["audit", { ...one, label: "42" }, /has "42".*Name the column of labels, or give the task a `checker`/],
  ["preference", { ...one, chosen: "A", rejected: "B" }, /Give it the layout preference/],
  ["labels", { ...one, label: true, correct: false }, /either of "label", "correct"/],
  ["labels", { ...two, label: true }, /one value for 2 completions/],
  ["labels", { ...two, label: [true, true, false] }, /3 values for 2 completions/],
  ["labels", { ...one, label: null }, /no row has a value/],
  ["steps", { ...solution, label: 3 }, /one of its steps from 0/],
  ["steps", { ...solution, label: true }, /needs a number/],
  ["steps", { ...solution, error_steps: [0, 2] }, /counted from 1/],
  ["steps", { ...solution, labels: [1, 1, 1] }, /true or false for each step/],
  ["steps", { ...solution, labels: [true, false] }, /each of 3 steps/],
  ["rollouts", { ...one, label: 1, step: "1.200" }, /needs a whole number/],
  ["outputs", { ...one, subset: "x".repeat(201) }, /coarser column/],
])("%s refuses %j", async ([task, row, message]) => {
  await expect(read([row], task)).rejects.toThrow(message);
});
