import { existsSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { listSafetensors } from "../../gpu-workers/checkpoint/safetensors.ts";
import { listTorchTensors } from "../../gpu-workers/checkpoint/torch-tensors.ts";
import { checkpoint, editJson, published, renamed } from "../support/checkpoints.ts";
import { startPlatform } from "../support/platform.ts";
import { scratchFolder } from "../support/scratch.ts";
import { archive, pickled, tensor, text } from "../support/torch-file.ts";

const platform = await startPlatform();
const healthy = () => platform.scores(checkpoint("deberta-v3"), "Hi", ["Hello"]);
const before = await healthy();
const PROOF = join(scratchFolder(), "ran");
const TEBIBYTE = 2 ** 40;
const SHEPHERD = published("math-shepherd-mistral-7b-prm");

type Change = (path: string) => void;
const cut = (bytes: number) => (path) => truncateSync(path, statSync(path).size - bytes);
// These files are sparse, and take no room.
const grown = (bytes: number) => (path) => truncateSync(path, bytes);
const written = (content: string | Buffer) => (path) => writeFileSync(path, content);
const withPickle = (...parts) => written(archive({ "data.pkl": pickled(...parts), "data/0": Buffer.alloc(16) }));
const withTensor = (view: object) => withPickle("}", text("w"), tensor(view), "s");
const edited = (changes: object) => (path) => editJson(path, changes);
function withHeader(header: string | object, dataBytes: number, claimed?: number): Change {
  const json = Buffer.from(typeof header === "string" ? header : JSON.stringify(header));
  const length = Buffer.from(BigUint64Array.of(BigInt(claimed ?? json.length)).buffer);
  return (path) => {
    writeFileSync(path, Buffer.concat([length, json]));
    truncateSync(path, 8 + json.length + dataBytes);
  };
}
const floats = (start: number, end: number) => ({
  dtype: "F32",
  shape: [(end - start) / 4],
  data_offsets: [start, end],
});
const nested = (body: string) =>
  `{% for a in range(99999) %}{% for b in range(99999) %}${body}{% endfor %}{% endfor %}`;

const FILES: [string, string, Record<string, [Change, string]>][] = [
  [
    checkpoint("deberta-v3"),
    "pytorch_model.bin",
    {
      "is cut short": [cut(100), "cut short"],
      "has a changed byte in its pickle": [
        (path) => writeFileSync(path, readFileSync(path, "latin1").replace("layer.0", "layer.1"), "latin1"),
        "data.pkl is damaged",
      ],
      "is empty": [written(""), "torch.save did not write it"],
      "runs a command": [withPickle("cos\nsystem\n", text(`touch ${PROOF}`), "\x85R"), "os.system"],
      "hides a name on the stack": [withPickle(text("builtins"), text("eval"), "\x93"), "builtins.eval"],
      "loads a pickle within": [withPickle("ctorch.storage\n_load_from_bytes\n"), "_load_from_bytes"],
      "makes an instance": [withPickle("(ios\nsystem\n"), "0x69"],
      "holds more than tensors": [withPickle("}", text("epoch"), "K\x03s"), "epoch is not a plain tensor"],
      "holds no dict": [withPickle("]"), "not a dict of tensors"],
      "has a tensor beyond its storage": [withTensor({ skipped: 1 }), "data of w"],
      "overstates a storage": [withTensor({ stored: TEBIBYTE, shape: [TEBIBYTE] }), "data of w"],
      "repeats one number as a huge tensor": [withTensor({ shape: [TEBIBYTE], strides: [0] }), "not contiguous"],
      "is a compressed bomb": [written(archive({ "data.pkl": pickled("}") }, 8)), "compressed"],
      "has an oversized pickle": [withPickle(Buffer.alloc(9 * 2 ** 20, "N")), "8 MiB"],
      "has an endless pickle": [withPickle(Buffer.alloc(2 ** 22, "}")), "operations"],
      "nests without end": [withPickle("}", text("w"), "N", Buffer.alloc(500_000, 0x85), "s"), "not a plain tensor"],
    },
  ],
  [
    checkpoint("distilbert"),
    "pytorch_model.bin",
    {
      "is cut in its data": [cut(1), "cut short"],
      "is cut in its pickle": [grown(300), "ends early"],
      "has a tebibyte more": [grown(TEBIBYTE), "belong to no tensor"],
    },
  ],
  [
    checkpoint("llama"),
    "model.safetensors",
    {
      "has a tebibyte more": [grown(TEBIBYTE), "belong to none"],
      "has an oversized header": [withHeader("{}", 2 ** 32, 2 ** 31), "8 MiB"],
      "has a header nested without end": [withHeader("[".repeat(100_000), 0), "not a safetensors file"],
      "has tensors that overlap": [withHeader({ a: floats(0, 8), b: floats(4, 8) }, 8), "overlap"],
    },
  ],
  [
    checkpoint("llama-bf16-sharded"),
    "model.safetensors.index.json",
    {
      "points outside its folder": [edited({ weight_map: { w: "../llama/model.safetensors" } }), "is missing"],
    },
  ],
  [
    checkpoint("llama"),
    "config.json",
    {
      "is oversized": [grown(TEBIBYTE), "16 MiB"],
      "has a billion layers": [edited({ num_hidden_layers: 1e9 }), "model.layers.2."],
      "has a million values": [edited({ padding: Array(1e6).fill(0) }), "500,000 values"],
    },
  ],
  [
    checkpoint("bert"),
    "tokenizer.json",
    {
      "is oversized": [grown(TEBIBYTE), "128 MiB"],
      "is cut short": [cut(50), "not valid JSON"],
      "has a table that is not one": [
        edited({ normalizer: { type: "Precompiled", precompiled_charsmap: "AAAA" } }),
        "tokenizer.json",
      ],
      "frames with a token that it lacks": [
        edited({
          post_processor: {
            type: "TemplateProcessing",
            single: [{ SpecialToken: { id: "x", type_id: 0 } }],
            pair: [],
            special_tokens: {},
          },
        }),
        "tokenizer.json",
      ],
    },
  ],
  [
    checkpoint("llama"),
    "chat_template.jinja",
    {
      "never ends": [written(nested("{% set c = a %}")), "timed out"],
      "asks for a huge list": [written("{{ range(4000000000) | length }}"), "range()"],
      "calls itself": [written("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}"), "chat template"],
      "doubles a list": [
        written("{% set n = namespace(a=[1]) %}{% for i in range(99) %}{% set n.a = n.a + n.a %}{% endfor %}"),
        "chat template",
      ],
    },
  ],
  [SHEPHERD, "tokenizer.model", { "is cut short": [cut(7), "cut short"] }],
  [checkpoint("distilbert"), "vocab.txt", { "is cut short": [grown(10), "has no [UNK]"] }],
  [
    published("trl-mistral"),
    "training_args.bin",
    {
      "runs a command": [withPickle("cos\nsystem\n", text(`touch ${PROOF}`), "\x85R"), "holds no settings"],
    },
  ],
];

test.for(
  FILES.flatMap(([source, file, cases]) =>
    Object.entries(cases).map(([fault, [change, named]]) => ({ source, file, fault, change, named })),
  ),
)("a $file that $fault is refused, and the worker serves on", async ({ source, file, change, named }) => {
  const folder = renamed(source, source.split("/").at(-1) as string);
  change(join(folder, file));
  expect(await platform.refusal(folder)).toMatchObject({
    status: 422,
    code: "model_unsupported",
    message: expect.stringContaining(named),
  });
  expect(await healthy()).toEqual(before);
  expect(existsSync(PROOF)).toBe(false);
});

test("a model beyond the memory budget is refused without its weights being read", async () => {
  const folder = renamed(checkpoint("llama"), "huge");
  const file = readFileSync(join(folder, "model.safetensors"));
  const header = JSON.parse(file.subarray(8, 8 + Number(file.readBigUInt64LE())).toString());
  const rows = TEBIBYTE / (4 * 32);
  header["model.embed_tokens.weight"].shape = [rows, 32];
  let end = 0;
  for (const entry of Object.values(header).filter(({ shape }) => shape)) {
    const start = end;
    end += entry.shape.reduce((bytes, size) => bytes * size, 4);
    entry.data_offsets = [start, end];
  }
  withHeader(header, end)(join(folder, "model.safetensors"));
  editJson(join(folder, "config.json"), { vocab_size: rows });
  expect(await platform.refusal(folder)).toMatchObject({ status: 422, code: "model_too_large" });
});

test.for([
  ["deberta-v3", "pytorch_model.bin", listTorchTensors],
  ["distilbert", "pytorch_model.bin", listTorchTensors],
  ["llama", "model.safetensors", listSafetensors],
] as const)("any damage to %s's %s is refused, or leaves every tensor inside the file", async ([name, file, list]) => {
  const original = readFileSync(join(checkpoint(name), file));
  const path = join(scratchFolder(), file);
  // Listings lie at the start, and an archive's directory at the end.
  const place = fc.integer({ min: -3000, max: 5000 }).map((index) => (index + original.length) % original.length);
  const edits = fc.array(fc.tuple(place, fc.nat(255)), { minLength: 1, maxLength: 3 });
  const property = fc.asyncProperty(edits, fc.option(place, { freq: 2 }), async (changes, length) => {
    const bytes = Buffer.from(original.subarray(0, length ?? undefined));
    for (const [index, value] of changes) bytes[index] = value;
    writeFileSync(path, bytes);
    const tensors = await list(path, file).catch((error) => expect(error.code).toBe("model_unsupported"));
    const ends = tensors instanceof Map ? [...tensors.values()].map((each) => each.offset + each.bytes) : [];
    expect(Math.max(...ends)).toBeLessThanOrEqual(bytes.length);
  });
  await fc.assert(property, { seed: 5, numRuns: 400 });
});
