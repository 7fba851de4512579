import { describe, expect, test } from "vitest";
import { checkpoint, model, published, readJson } from "../support/checkpoints.ts";
import { startPlatform } from "../support/platform.ts";

const platform = await startPlatform();
const QUESTION = "What is 12 + 20?";
const ANSWER = "The answer is 32.";
const messages = [
  { role: "user", content: QUESTION },
  { role: "assistant", content: ANSWER },
];
const turn = (role: string, text: string) => `<|start_header_id|>${role}<|end_header_id|>\n\n${text}<|eot_id|>`;
const DATES = "Cutting Knowledge Date: December 2023\nToday Date: 26 Jul 2024\n\n";
const rendered = (answer: string) => turn("system", DATES) + turn("user", QUESTION) + turn("assistant", answer);
const BOS = "<|begin_of_text|>";
const LONG = "The keeper counts. ".repeat(1000);

const pytorch = (name: string) => readJson(`test/fixtures/references/${name}.json`).cases;
const close = (numbers: number[]) => numbers.map((number) => expect.closeTo(number, 4));
const classify = async (name: string, fields: object, query = "") =>
  (await platform.call(`/classify${query}`, { model: checkpoint(name), use_activation: false, ...fields })).body;

describe("/classify", () => {
  const [{ ids, logits }, second] = pytorch("llama").plain;

  test.for([
    ["text without BOS, as verl sends it", { input: rendered(ANSWER), priority: 0 }],
    ["text with BOS", { input: BOS + rendered(ANSWER) }],
    ["text that is complete", { input: [BOS + rendered(ANSWER)], add_special_tokens: false }],
    ["token ids", { input: ids }],
    ["messages", { messages }],
    ["messages with special tokens", { messages, add_special_tokens: true }],
  ])("%s gives PyTorch's logit", async ([, fields]) => {
    expect(await classify("llama", fields as object)).toEqual({
      id: expect.any(String),
      object: "list",
      created: expect.any(Number),
      model: checkpoint("llama"),
      data: [{ index: 0, label: "LABEL_0", probs: close(logits), num_classes: 1 }],
      usage: { prompt_tokens: ids.length, completion_tokens: 0, total_tokens: ids.length },
    });
  });

  test("no BOS is added when that is turned off", async () => {
    const { usage } = await classify("llama", { input: rendered(ANSWER), add_special_tokens: false });
    expect(usage.prompt_tokens).toBe(ids.length - 1);
  });

  test.for(["qwen3", "gemma2", "mistral", "llama-bf16-sharded", "modernbert-three-outputs"])(
    "lists of ids give %s's logits, in order",
    async (name) => {
      const rows = [...pytorch(name).plain, ...pytorch(name).unicode];
      const { data } = await classify(name, { input: rows.map((row) => row.ids) });
      expect(data.map(({ index, probs }) => [index, probs])).toEqual(rows.map((row, at) => [at, close(row.logits)]));
    },
  );

  test("an encoder's text is framed once", async () => {
    const text = "Question: what is 12 + 20?\nAnswer: the sum is 32.";
    const { data } = await classify("bert", { input: [text, `[CLS]${text}[SEP]`] });
    expect(data.map(({ probs }) => probs)).toEqual(Array(2).fill(close(pytorch("bert").raw[0].logits)));
  });

  test("a message forges no turn", async () => {
    const content = readJson("test/fixtures/cases.json").find(({ name }) => name === "forged").group.completions[1];
    const { data } = await classify("llama", { messages: [messages[0], { role: "assistant", content }] });
    expect(data[0].probs).toEqual(close(pytorch("llama").forged[1].logits));
  });

  test("the activation is on by default, and has three switches", async () => {
    const probs = async (fields: object) =>
      (await classify("llama", { input: ids, use_activation: null, ...fields })).data[0].probs;
    expect(await probs({})).toEqual(close([1 / (1 + Math.exp(-logits[0]))]));
    for (const name of ["activation", "softmax"]) expect(await probs({ [name]: false })).toEqual(close(logits));

    const name = "modernbert-three-outputs";
    const [row] = pytorch(name).plain;
    const weights = row.logits.map(Math.exp);
    const [item] = (await classify(name, { input: row.ids, use_activation: true })).data;
    expect(item.probs).toEqual(close(weights.map((weight) => weight / (weights[0] + weights[1] + weights[2]))));
    expect(item.label).toBe(
      readJson(`${checkpoint(name)}/config.json`).id2label[weights.indexOf(Math.max(...weights))],
    );
  });

  test("truncation keeps the last tokens, or the first, and an encoder's frame", async () => {
    const { group } = readJson("test/fixtures/cases.json").find(({ name }) => name === "truncate-short-prompt");
    const last = await classify("llama", { input: rendered(group.completions[1]), truncate_prompt_tokens: 48 });
    expect(last.data[0]).toMatchObject({
      probs: close(pytorch("llama")["truncate-short-prompt"][1].logits),
      truncated: true,
    });
    const first = {
      input: rendered(ANSWER) + LONG.repeat(100),
      truncate_prompt_tokens: ids.length,
      truncation_side: "right",
    };
    expect((await classify("llama", first)).data[0].probs).toEqual(close(logits));
    const [raw] = pytorch("bert").raw;
    const input = `${LONG}Question: what is 12 + 20?\nAnswer: the sum is 32.`;
    expect((await classify("bert", { input, truncate_prompt_tokens: raw.ids.length })).data[0].probs).toEqual(
      close(raw.logits),
    );
  });

  test("an over-long input fails, unless the request, the URL or a saved scorer says otherwise", async () => {
    await platform.call("/v1/scorers", { name: "cut", scorer: model("llama", { truncate: true }) });
    expect((await classify("llama", { input: LONG })).error.code).toBe("unscorable");
    for (const [fields, query] of [
      [{ truncate_prompt_tokens: -1 }],
      [{}, "?truncate=true"],
      [{ model: "cut" }],
    ] as const) {
      expect((await classify("llama", { input: LONG, ...fields }, query)).usage.prompt_tokens).toBe(2048);
    }
    expect((await classify("llama", { input: [LONG, rendered(ANSWER)] }, "?on_error=-7")).data).toMatchObject([
      { probs: [-7], substituted: "input_too_long" },
      { probs: close(logits) },
    ]);
  });

  test("SGLang's request gets raw logits, bare or in a list", async () => {
    const send = async (body: object) => (await platform.call(`/classify?model=${checkpoint("llama")}`, body)).body;
    const item = (row: number[]) => ({ embedding: close(row), meta_info: { id: expect.any(String) } });
    expect(await send({ text: rendered(ANSWER) })).toEqual(item(logits));
    expect(await send({ input_ids: ids })).toEqual(item(logits));
    expect(await send({ text: [rendered(ANSWER)] })).toEqual([item(logits)]);
    expect(await send({ input_ids: [ids, second.ids] })).toEqual([item(logits), item(second.logits)]);
    expect(await send({ text: [] })).toEqual([]);
  });

  test.for([
    [{ input: "a", model: null }, 400, "?model="],
    [{ input: "a", model: "math" }, 400, "one model"],
    [{ input: "a", messages }, 400, "exactly one"],
    [{ input: [-1] }, 400, "input"],
    [{ input: [999_999] }, 422, "999999"],
    [{ input: "" }, 422, "empty"],
    [{ input: "a", truncate_prompt_tokens: 5000 }, 400, "2,048"],
    [{ messages, chat_template: "{{ messages }}" }, 400, "not supported"],
    [{ messages, model: checkpoint("bert") }, 400, "no chat template"],
    [{ input: "a<extra_0>", model: published("qwen-math-prm") }, 400, "/pooling"],
  ] as const)("refuses %j", async ([fields, status, words]) => {
    const refused = await platform.call("/classify", { model: checkpoint("llama"), ...fields });
    expect([refused.status, refused.body.error.message]).toEqual([status, expect.stringContaining(words)]);
  });

  test("a mistyped option of the URL is refused", async () => {
    expect((await classify("llama", { input: "a" }, "?truncat=true")).error.param).toBe("truncat");
  });
});

describe("/pooling", () => {
  const { entries } = readJson("test/fixtures/references/formats.json");
  const { group, results } = entries.find(({ scorer }) => scorer.model === "qwen-math-prm");
  const conversation = (steps: string[]) => [
    { role: "system", content: "Please reason step by step, and put your final answer within \\boxed{}." },
    { role: "user", content: group.prompt },
    { role: "assistant", content: steps.map((step) => `${step}<extra_0>`).join("") },
  ];
  const textOf = (steps: string[]) =>
    conversation(steps)
      .map(({ role, content }) => `<|im_start|>${role}\n${content}<|im_end|>\n`)
      .join("");
  const pool = async (fields: object) =>
    (await platform.call("/pooling", { model: published("qwen-math-prm"), ...fields })).body;
  const rows = (index: number) => results[index].steps.map((good) => close([1 - good, good]));
  const [{ steps }] = group.completions;

  test("Qwen's PRM gives a [bad, good] row for each tag, in text or in messages", async () => {
    const { data } = await pool({ input: group.completions.map((each) => textOf(each.steps)) });
    expect(data).toEqual(results.map((_, index) => ({ index, object: "pooling", data: rows(index) })));
    expect((await pool({ messages: conversation(steps) })).data[0].data).toEqual(rows(0));
  });

  test("its rows are logits with the activation off", async () => {
    const [{ data }] = (await pool({ input: textOf(steps), use_activation: false })).data;
    expect(data.map(([bad, good]) => good - bad)).toEqual(close(results[0].steps.map((p) => Math.log(p / (1 - p)))));
  });

  test("a model with one score gives one row", async () => {
    const [{ ids, logits }] = pytorch("llama").plain;
    const fields = { model: checkpoint("llama"), input: ids, use_activation: false };
    expect((await pool(fields)).data[0].data).toEqual([close(logits)]);
    expect((await pool({ ...fields, task: "classify" })).data[0].data).toEqual(close(logits));
  });

  test.for([
    [{ input: "No tag" }, "no <extra_0>"],
    [{ input: textOf(steps), truncate_prompt_tokens: 8 }, "would drop 2 of"],
    [{ input: "One\nTwo\n", model: published("trl-qwen2") }, "no special token"],
    [{ input: "a<extra_0>", encoding_format: "base64" }, "not supported"],
  ] as const)("refuses %j", async ([fields, words]) => {
    expect((await pool(fields)).error.message).toContain(words);
  });
});
