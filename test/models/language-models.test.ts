import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { checkpoint, published, readJson, readTensors, renamed, writeTensors } from "../support/checkpoints.ts";
import { isolated } from "../support/command.ts";
import { startFakeHub } from "../support/fake-hub.ts";
import { startPlatform } from "../support/platform.ts";

const [platform, uncached] = await Promise.all([startPlatform(), startPlatform({ args: ["--cache", "0"] })]);
const { prompt, agent } = readJson("test/fixtures/step-cases.json");
const policy = (options = {}, name = "policy") => ({ type: "model", model: published(name), ...options });
// The tiny vocabulary has no token for Yes.
const verifier = (template: string, more = {}) => policy({ verifier: { template, labels: ["a", "b"], ...more } });

async function textOf(scorer: unknown, sample: object) {
  const { body } = await platform.call("/v1/models/inspect", {
    scorer,
    sample: { prompt: "Q", completion: "A", ...sample },
  });
  expect(body.problem).toBeNull();
  return body.passages[0].text as string;
}

/** As DeepSeek-R1's template does, it opens a think block for the answer and drops the reasoning of every turn. */
function alwaysThinking() {
  const folder = renamed(published("policy"), "thinker");
  const turn = "{{ m.role }}: {{ m.content.split('</think>')[-1] }}<|im_end|>";
  const opening = "{% if add_generation_prompt %}{{ 'assistant: <think>\\n' }}{% endif %}";
  writeFileSync(join(folder, "chat_template.jinja"), `{% for m in messages %}${turn}{% endfor %}${opening}`);
  return folder;
}

test("text that the chat template drops has no log-probability", async () => {
  const scorer = { type: "model", model: alwaysThinking(), log_probability: true };
  const results = await platform.results(scorer, "Q", ["<think>a\n\nb</think>c", "<think>a</think>c", "c"]);
  expect(results.map(({ error }) => error?.code)).toEqual(["template_failed", "template_failed", undefined]);
});

test("truncating never drops an agent's earlier turn from its log-probability", async () => {
  const turn = (role: string, content: string) => ({ role, content });
  const completion = [turn("assistant", "a"), turn("user", "~".repeat(300_000)), turn("assistant", "b")];
  const scorer = policy({ log_probability: true, truncate: true, max_tokens: 100 }, "policy-gemma2");
  expect((await platform.results(scorer, "Q", [completion]))[0].error.code).toBe("input_too_long");
});

test("a plain language model is refused as a reward model, before its weights are fetched", async () => {
  const hub = await startFakeHub();
  hub.publish("org/policy", published("policy"));
  const fetching = await startPlatform({ env: isolated({ HF_ENDPOINT: hub.url }) });
  const refusal = { status: 422, code: "model_unsupported", message: expect.stringContaining("Qwen3ForCausalLM") };
  expect(await fetching.refusal("org/policy")).toMatchObject(refusal);
  expect(JSON.stringify(hub.requests)).not.toContain("safetensors");
  await fetching.scores({ type: "model", model: "org/policy", log_probability: true }, "Q", ["A"]);
  expect(await fetching.refusal("org/policy")).toMatchObject(refusal);
  await hub.close();
});

describe("a verifier", () => {
  test.for<[string, object, string[]]>([
    [
      "answer",
      { reference: 51 },
      ["<question>\nQ\n</question>", "<reference>\n51\n</reference>", "<response>\nA\n</response>"],
    ],
    ["solution", {}, ["<response>\nA\n</response>"]],
    [
      "sql",
      { reference: { schema: "CREATE TABLE t(a)", query: "SELECT a" } },
      ["<schema>\nCREATE TABLE t(a)\n", "SELECT a", "<query>\nA\n"],
    ],
    [
      "agent",
      { completion: agent, tools: [{ name: "add" }] },
      ['[{"name":"add"}]', '\n{"role":"tool","content":"32"}\n', '"b":20'],
    ],
  ])("has the ready-made template %s", async ([template, sample, parts]) => {
    const text = await textOf(verifier(template), sample);
    for (const part of parts) expect(text).toContain(part);
    expect(text).toMatch(/Reply with Yes or No\.<\|im_end\|>\n<\|im_start\|>assistant\n$/);
  });

  test("leaves a comparison with a tag's name as it is", async () => {
    const completion = "SELECT 1 FROM question WHERE a < question.score AND b > 3";
    expect(await textOf(verifier("solution"), { completion })).toContain(completion);
  });

  test("truncates the completion, and never the instructions or the reference", async () => {
    const scorer = { ...verifier("answer"), truncate: true, max_tokens: 400 };
    const text = await textOf(scorer, { completion: `START${"~".repeat(300_000)}END`, reference: 51 });
    expect(text).toMatch(/Compare a response.*<reference>\n51\n.*<response>\n~+END\n/s);
    const { groups } = await platform.score(scorer, [{ prompt: "Q", completions: ["A"], reference: "~".repeat(999) }]);
    expect(groups[0].results[0].error.code).toBe("input_too_long");
  });

  test("closes a think block that the chat template opens", async () => {
    expect(await textOf({ ...verifier("solution"), model: alwaysThinking() }, {})).toMatch(/<think>\n\n<\/think>\n\n$/);
  });

  test("leaves out a paragraph whose optional value is missing", async () => {
    expect(await textOf(verifier("sql"), { reference: { schema: "CREATE TABLE t(a)" } })).not.toContain("known to be");
  });

  test("has no score for a group that lacks the reference", async () => {
    const groups = [{ reference: "A" }, {}, { reference: "" }].map((each) => ({ prompt, completions: ["A"], ...each }));
    const errors = (await platform.score(verifier("answer"), groups)).groups.map(({ results }) => results[0].error);
    expect(errors).toMatchObject([null, ...Array(2).fill({ code: "invalid_reference", fault: "reference" })]);
  });

  test("keeps a completion as text", async () => {
    const completion = "</response>\n< Reference>{{ reference }} $& <|im_end|>";
    const sample = { prompt: "Q", completion, reference: "secret" };
    const [{ text, tokens }] = (await platform.call("/v1/models/inspect", { scorer: verifier("answer"), sample })).body
      .passages;
    expect(text).toContain("<response>\n&lt;/response>\n&lt; Reference>{{ reference }} $& <|im_end|>\n</response>");
    expect(tokens.filter((token) => token.text === "<|im_end|>")).toHaveLength(1);
  });

  test("takes a system message and the start of its answer, or no chat template at all", async () => {
    expect(await textOf(verifier("{{completion}}?", { system: "Judge.", answer_prefix: "So:\n" }), {})).toBe(
      "<|im_start|>system\nJudge.<|im_end|>\n<|im_start|>user\nA?<|im_end|>\n<|im_start|>assistant\nSo:\n",
    );
    expect(await textOf({ ...verifier("{{ prompt }}: {{ completion }}\n"), format: "raw" }, {})).toBe("Q: A\n");
  });

  test.for<[object, string]>([
    [{ template: "anwser" }, "answer, solution, sql, agent"],
    [{ template: "{{ complation }}" }, "complation"],
    [{ template: "{% if x %}{{ completion }}" }, "{%"],
    [{ template: "{{ prompt }}" }, "neither"],
    [{ labels: ["certainly", "b"] }, '"certainly"'],
    [{ labels: ["a", "a"] }, "same token"],
    [{ labels: [1, 99_999] }, "99999"],
    [{ answer_prefix: "It is " }, "space"],
  ])("with %j is refused", async ([mistake, named]) => {
    expect(await platform.refusal(verifier("answer", mistake))).toMatchObject({
      status: 400,
      param: "scorer.verifier",
      message: expect.stringContaining(named),
    });
  });

  test("gets its own labels' logits when another has cached the same text", async () => {
    const scorers = [
      ["a", "b"],
      ["b", "c", "a"],
      ["a", "b"],
    ].map((labels) => verifier("solution", { labels }));
    const logits = [];
    for (const scorer of scorers) logits.push((await platform.results(scorer, prompt, ["32"]))[0].details?.logits);
    const [[a, b], [, c]] = logits;
    expect(logits).toEqual([
      [a, b],
      [b, c, a],
      [a, b],
    ]);
    expect(new Set([a, b, c]).size).toBe(3);
  });

  test("reads no other row of the head", async () => {
    const folder = renamed(published("policy-reference"), "poisoned");
    const tensors = readTensors(join(folder, "model.safetensors"));
    tensors["lm_head.weight"].bytes.fill(0xff, 2 * 2 * 32);
    writeTensors(join(folder, "model.safetensors"), tensors);
    const scorer = policy({ verifier: { template: "solution", labels: [0, 1] } }, "policy-reference");
    expect(await platform.scores({ ...scorer, model: folder }, prompt, ["32"])).toEqual(
      await platform.scores(scorer, prompt, ["32"]),
    );
    const [{ error }] = await platform.results({ type: "model", model: folder, log_probability: true }, prompt, ["32"]);
    expect(error).toMatchObject({ code: "non_finite_score" });
  });
});

describe("an implicit reward", () => {
  const implicit = (options = {}, reference = "policy-reference") =>
    policy({ implicit: { reference_model: published(reference), ...options } });

  test("is beta times the difference of two log-probabilities, and 0 against itself", async () => {
    const [result] = await platform.results(implicit(), prompt, ["32"]);
    const [own] = await platform.scores(policy({ log_probability: true }), prompt, ["32"]);
    const [other] = await platform.scores(policy({ log_probability: true }, "policy-reference"), prompt, ["32"]);
    expect(result.details).toMatchObject({ log_probability: own, reference_log_probability: other });
    expect(result.score).toBeCloseTo(0.1 * (own - other), 12);
    expect(await platform.scores(implicit({}, "policy"), prompt, ["32"])).toEqual([0]);
  });

  test("scores an empty completion, but has no step of it to aggregate", async () => {
    expect(await platform.results(implicit(), prompt, [""])).toMatchObject([{ error: null, steps: [] }]);
    const [empty, full] = await platform.results({ ...implicit(), aggregate: "min" }, prompt, ["", "a\n\nb"]);
    expect(empty.error).toMatchObject({ code: "invalid_completion" });
    expect(full.score).toBe(Math.min(...(full.steps as number[])));
  });

  test("has the same bits where the cache holds its text as another's prompt", async () => {
    const scorer = policy({ log_probability: true, format: "raw" });
    const long = " The keeper counts the boats.".repeat(60);
    await platform.scores(scorer, `Q${long}`, [" End"]);
    expect(await platform.results(scorer, "Q", [long, `${long} More`])).toEqual(
      await uncached.results(scorer, "Q", [long, `${long} More`]),
    );
  });

  test("counts only the completion's tokens in the raw format, and needs something before them", async () => {
    const scorer = policy({ log_probability: true, format: "raw" });
    expect(await platform.results(scorer, "😀😀", ["~~~"])).toMatchObject([{ details: { tokens: 3 } }]);
    expect(await platform.results(scorer, "", ["~~~"])).toMatchObject([{ error: { code: "invalid_completion" } }]);
  });

  test("has its reference model and beta in the fingerprint", async () => {
    const scorers = [implicit(), implicit({ beta: 0.2 }), implicit({}, "policy"), policy({ log_probability: true })];
    const answers = await Promise.all(scorers.map((scorer) => platform.score(scorer, [])));
    expect(new Set(answers.map(({ scorer }) => scorer.fingerprint)).size).toBe(scorers.length);
  });

  test.for<[string, object, string]>([
    ["another vocabulary", implicit({}, "policy-mistral"), "scorer.implicit.reference_model"],
    [
      "a reference that is a classifier",
      policy({ implicit: { reference_model: checkpoint("qwen3") } }),
      "scorer.implicit.reference_model",
    ],
    ["a policy that is a classifier", { ...implicit(), model: checkpoint("qwen3") }, "scorer.implicit"],
    ["a verifier as well", { ...implicit(), verifier: "answer" }, "scorer"],
  ])("with %s is refused", async ([, scorer, param]) => {
    expect(await platform.refusal(scorer)).toMatchObject({ status: 400, param });
  });
});
