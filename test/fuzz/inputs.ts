import fc from "fast-check";

export const AWKWARD_TEXTS = [
  ...["", " ", "\n", "\r\n", "\t", "\0", "\ud800", "\udc00", "\ufeff", "\u202e", "é", "e\u0301", "İ", "東", "😀"],
  ...["__proto__", "constructor", "toString", "length", "null", "NaN", "%", "%00", "$&", "'", '"', "`", ".", "*"],
];
export const AWKWARD_NUMBERS = [0, -1, 1, 2, 3, 0.5, 1e-320, 255, 65_536, 2 ** 31, 2 ** 53 - 1, 1e21, 1e308, -1e308];
export const AWKWARD_VALUES = [
  null,
  true,
  false,
  [],
  [[]],
  [null],
  {},
  { "": {} },
  ...AWKWARD_TEXTS,
  ...AWKWARD_NUMBERS,
];

export const words = (text: string) => text.trim().split(/\s+/);

/** Texts of a language's own pieces in any order. Some pieces repeat many times, as they do when a policy degenerates. */
export function textOf(pieces: string[], maxPieces = 16) {
  const piece = fc.oneof(
    { weight: 12, arbitrary: fc.constantFrom(...pieces) },
    { weight: 3, arbitrary: fc.constantFrom(" ", "\n") },
    { weight: 1, arbitrary: fc.constantFrom(...AWKWARD_TEXTS) },
    { weight: 1, arbitrary: fc.string({ unit: "binary", maxLength: 2 }) },
  );
  const repeated = fc
    .tuple(fc.array(piece, { minLength: 1, maxLength: 3 }), fc.constantFrom(2, 40, 2000))
    .map(([parts, times]) => parts.join("").repeat(times));
  const part = fc.oneof({ weight: 30, arbitrary: piece }, { weight: 1, arbitrary: repeated });
  return fc.array(part, { maxLength: maxPieces, size: "max" }).map((parts) => parts.join(""));
}

/** A place from 0 up to 1. */
const place = fc.noBias(fc.nat(99_999)).map((number) => number / 100_000);

/** Good texts with a few stretches replaced. */
export function editedText(samples: string[], pieces: string[]) {
  const edit = fc.tuple(place, fc.nat(4), textOf(pieces, 2));
  return fc.tuple(fc.constantFrom(...samples), fc.array(edit, { maxLength: 3 })).map(([sample, edits]) =>
    edits.reduce((text, [share, removed, added]) => {
      const at = Math.floor(share * (text.length + 1));
      return text.slice(0, at) + added + text.slice(at + removed);
    }, sample),
  );
}

/** Changes to a file. Most fall near its start or its end, where formats keep their structure. */
export const byteEdits = fc.array(
  fc.record({
    place,
    within: fc.constantFrom(64, 2048, -2048, Infinity),
    bytes: fc.oneof(fc.array(fc.nat(255), { minLength: 1, maxLength: 4 }), fc.constant([255, 255, 255, 255])),
    kind: fc.constantFrom("overwrite", "overwrite", "overwrite", "overwrite", "insert", "cut"),
  }),
  { minLength: 1, maxLength: 3 },
);

export function withByteEdits(original: Buffer, edits: ValueOf<typeof byteEdits>) {
  return edits.reduce((file, { place, within, bytes, kind }) => {
    const distance = Math.floor(place * Math.min(Math.abs(within), file.length));
    const at = within < 0 ? file.length - distance : distance;
    if (kind === "cut") return file.subarray(0, at);
    const rest = file.subarray(kind === "insert" ? at : at + bytes.length);
    return Buffer.concat([file.subarray(0, at), Buffer.from(bytes), rest]);
  }, original);
}

/** Each goes down into a document by its `places`, and replaces or removes what it finds there. */
export const jsonEdits = fc.array(
  fc.record({
    places: fc.array(place, { minLength: 1, maxLength: 4 }),
    value: fc.oneof(fc.constantFrom(undefined, ...AWKWARD_VALUES), fc.constantFrom(...AWKWARD_NUMBERS)),
  }),
  { minLength: 1, maxLength: 2 },
);

export function withJsonEdits(original: unknown, edits: ValueOf<typeof jsonEdits>): unknown {
  function edited(document: unknown, [place, ...further]: number[], value: unknown) {
    if (place === undefined || typeof document !== "object" || document === null) return value;
    const keys = Object.keys(document);
    const key = keys[Math.floor(place * keys.length)] ?? "0";
    const replacement = edited(document[key], further, value);
    return Array.isArray(document)
      ? document.toSpliced(Number(key), 1, replacement)
      : { ...document, [key]: replacement };
  }
  return JSON.parse(
    JSON.stringify(edits.reduce((each, { places, value }) => edited(each, places, value), original)) ?? "null",
  );
}

type ValueOf<Arbitrary> = Arbitrary extends fc.Arbitrary<infer Value> ? Value : never;
