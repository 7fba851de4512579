import { h } from "preact";
import { renderToString } from "preact-render-to-string";
import { describe, expect, test } from "vitest";
import { evaluationReport } from "../../cli/reports/evaluation.tsx";
import { evaluationRowsQuerySchema } from "../../shared/schemas/evaluations.ts";
import { HEADLINES, taskNameSchema } from "../../shared/schemas/metrics.ts";
import { figuresOf } from "../../shared/views/evaluations/figures.ts";
import { EvaluationReport } from "../../shared/views/evaluations/report.tsx";
import { evaluated } from "../support/evaluated.ts";

const MARKUP = `"></title></style></svg><img src=x onerror=alert(1)><script>alert(2)</script>`;

const perfect = (label: boolean) => (label ? 0.9 : 0.1);
const backwards = (label: boolean) => (label ? 0.1 : 0.9);
const noisy = (label: boolean, noise: number) => (noise < 0.1 ? null : 0.3 * Number(label) + 0.7 * noise);

const textOf = (html: string) => html.replace(/<style>.*?<\/style>/s, "").replace(/(<[^>]*>|\s)+/g, " ");
const tagsOf = (html: string) => html.match(/<\/?[\w-]+/g);

describe.each(taskNameSchema.options)("the report of %s", (task) => {
  test.each([[[noisy]], [[noisy, perfect]]])("keeps markup as text (%#)", (scorers) => {
    const report = (text: string) => evaluationReport(evaluated(task, { text, scorers }), { datasetName: text });
    const html = report(MARKUP);
    expect(tagsOf(html)).toEqual(tagsOf(report("name")));
    expect(html).toContain("&lt;script>alert(2)");
    expect(html).not.toMatch(/ (style|href)=/);
  });

  test("draws no made-up number when scores are missing, equal or huge", () => {
    const odd = [() => null, () => 0, (label: boolean) => (label ? 1e100 : -1e100)];
    for (const scorers of [...odd.map((each) => [each]), odd]) {
      for (const rows of [1, 8]) {
        const html = evaluationReport(evaluated(task, { text: "name", scorers, rows }));
        expect(html).not.toMatch(/NaN|undefined|null|Infinity|∞/);
      }
    }
  });

  test("leads with the task's headline, and links only to queries that the API takes", () => {
    const evaluation = evaluated(task, { text: "name", scorers: [noisy, perfect] });
    expect(figuresOf(evaluation.metrics)[0].key).toBe(HEADLINES[task]);
    const asked = new Set();
    const link = (filter: object) => void asked.add(evaluationRowsQuerySchema.parse(filter).scorer);
    renderToString(h(EvaluationReport, { evaluation, link }));
    expect(asked).toEqual(new Set([0, 1]));
  });
});

test("a difference is called better or worse only when its interval leaves out zero", () => {
  const report = (...scorers) => textOf(evaluationReport(evaluated("preference", { text: "rm", scorers })));
  expect(report(backwards, perfect)).toContain("Figure rm (1) rm (2)");
  expect(report(backwards, perfect)).toContain("+100.0%, better");
  expect(report(perfect, backwards)).toContain("-100.0%, worse");
  // Fewer ties are better.
  expect(report(() => 0.5, backwards)).toContain("-100.0%, better");
  expect(report(perfect, perfect)).not.toMatch(/%, (better|worse)/);
});

test("unscored rows are counted before any figure", () => {
  let calls = 0;
  const skipping = (label: boolean) => (calls++ < 6 ? null : perfect(label));
  const text = textOf(evaluationReport(evaluated("preference", { text: "rm", scorers: [skipping] })));
  expect(text).toMatch(/Unscored rows 3 of 40 rows .* Accuracy 92\.5% .* Coverage 92\.5%/);
});

test("an evaluation that has not completed says why it has no figures", () => {
  const error = { code: "insufficient_credit", message: "Add credit." };
  const paused = {
    ...evaluated("labels", { text: "rm", scorers: [perfect] }),
    status: "paused" as const,
    metrics: null,
    error,
  };
  expect(textOf(evaluationReport(paused))).toContain("This evaluation is paused. Add credit.");
});
