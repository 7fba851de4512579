// Builds pickles and PyTorch's archives by hand, so that tests can make ones that PyTorch would not.

export const pickled = (...parts: (string | Buffer)[]) =>
  Buffer.concat(
    ["\x80\x02", ...parts, "."].map((part) => (typeof part === "string" ? Buffer.from(part, "latin1") : part)),
  );

function integers(size: number, ...values: number[]) {
  const bytes = Buffer.alloc(size * values.length);
  for (const [index, value] of values.entries()) bytes.writeUIntLE(value, size * index, size);
  return bytes;
}

export const text = (value: string) => `X${integers(4, value.length).toString("latin1")}${value}`;
const integer = (value: number) => `\x8a\x06${integers(6, value).toString("latin1")}`;
const tuple = (values: number[]) => `(${values.map(integer).join("")}t`;

/** A float32 view on the storage "0", which is said to have `stored` numbers. */
export const tensor = ({ stored = 4, skipped = 0, shape = [4], strides = [1] }) =>
  `ctorch._utils\n_rebuild_tensor_v2\n((${text("storage")}ctorch\nFloatStorage\n${text("0")}${text("cpu")}${integer(stored)}tQ` +
  `${integer(skipped)}${tuple(shape)}${tuple(strides)}\x89}tR`;

export function archive(files: Record<string, Buffer>, method = 0) {
  const [bodies, listing]: Buffer[][] = [[], []];
  let offset = 0;
  for (const [path, data] of Object.entries(files)) {
    const name = Buffer.from(`archive/${path}`);
    const fields = [
      integers(2, 20, 0, method, 0, 0),
      integers(4, 0, data.length, data.length),
      integers(2, name.length, 0),
    ];
    bodies.push(Buffer.from("PK\x03\x04"), ...fields, name, data);
    listing.push(Buffer.from("PK\x01\x02\x14\0"), ...fields, integers(2, 0, 0, 0), integers(4, 0, offset), name);
    offset += 30 + name.length + data.length;
  }
  const [count, directory] = [Object.keys(files).length, Buffer.concat(listing)];
  const end = [
    Buffer.from("PK\x05\x06"),
    integers(2, 0, 0, count, count),
    integers(4, directory.length, offset),
    integers(2, 0),
  ];
  return Buffer.concat([...bodies, directory, ...end]);
}
