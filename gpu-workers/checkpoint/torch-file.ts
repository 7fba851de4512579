import { open } from "node:fs/promises";
import { crc32 } from "node:zlib";
import yauzl from "yauzl";
import { formatBytes } from "../../shared/limits.ts";
import { readPickle } from "./pickle.ts";
import { MAX_LISTING_BYTES } from "./stored-tensor.ts";

export interface ByteRange {
  offset: number;
  bytes: number;
}

/** What `torch.save` wrote: a pickled value, and apart from it the bytes of each storage that the value names. */
export interface TorchFile {
  value: unknown;
  /** The older format gives only the storages' order, so placing them needs the size of each. */
  locate(storageBytes: ReadonlyMap<string, number>): Map<string, ByteRange>;
}

type Entry = ByteRange & { checksum: number };

const MAX_ENTRIES = 50_000;
const LEGACY_MAGIC = Buffer.from("8a0a6cfc9c46f9206aa85019", "hex");
const LEGACY_COUNT_BYTES = 8;

/** Throws an Error whose message completes "it cannot be read:". `onName` sees each Python name in the pickle. */
export async function readTorchFile(path: string, onName: (name: string) => void): Promise<TorchFile> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const read = async ({ offset, bytes }: ByteRange): Promise<Buffer> =>
      (await file.read(Buffer.alloc(bytes), 0, bytes, offset)).buffer;
    const start = await read({ offset: 0, bytes: Math.min(size, 32) });
    if (start.includes(LEGACY_MAGIC)) {
      return readLegacy(await read({ offset: 0, bytes: Math.min(size, MAX_LISTING_BYTES) }), size, onName);
    }
    if (!start.toString().startsWith("PK")) throw new Error("torch.save did not write it (a Git LFS pointer, perhaps)");

    const entries = await listArchive(path);
    const [pickle, byteOrder] = [entries.get("data.pkl"), entries.get("byteorder")];
    if (!pickle) throw new Error("its archive has no data.pkl");
    if (pickle.bytes > MAX_LISTING_BYTES) {
      throw new Error(`its pickle is over the limit of ${formatBytes(MAX_LISTING_BYTES)}`);
    }
    if (byteOrder && `${await read({ ...byteOrder, bytes: 6 })}` !== "little") throw new Error("it is big-endian");
    const pickled = await read(pickle);
    // torch.save can be told to write 0 in place of a checksum.
    if (pickle.checksum !== 0 && crc32(pickled) !== pickle.checksum) throw new Error("its data.pkl is damaged");
    const storages = [...entries].filter(([name]) => name.startsWith("data/"));
    return {
      value: readPickle(pickled, 0, onName).value,
      locate: () => new Map(storages.map(([name, range]) => [name.slice("data/".length), range])),
    };
  } finally {
    await file.close();
  }
}

/** Entries by their path below the archive's one folder. Tensors are mapped in place, so none may be compressed. */
async function listArchive(path: string): Promise<Map<string, Entry>> {
  const archive = await yauzl.openPromise(path, { autoClose: false }).catch(() => {
    throw new Error("its archive is cut short or damaged");
  });
  try {
    if (archive.entryCount > MAX_ENTRIES) throw new Error(`its archive has more than ${MAX_ENTRIES} entries`);
    const entries = new Map<string, Entry>();
    for await (const entry of archive.eachEntry()) {
      if (entry.compressionMethod !== 0 || entry.isEncrypted()) throw new Error("its archive is compressed");
      const { fileDataStart } = await archive.readLocalFileHeaderPromise(entry, { minimal: true });
      entries.set(entry.fileName.replace(/^[^/]*\//, ""), {
        offset: fileDataStart,
        bytes: entry.compressedSize,
        checksum: entry.crc32,
      });
    }
    return entries;
  } finally {
    archive.close();
  }
}

/** Before PyTorch 1.6: three pickles of preamble, the value, the storages' keys, then each storage after its count. */
function readLegacy(head: Buffer, fileBytes: number, onName: (name: string) => void): TorchFile {
  let dataStart = 0;
  const [, , system, value, keys] = Array.from({ length: 5 }, () => {
    const pickle = readPickle(head, dataStart, onName);
    dataStart = pickle.end;
    return pickle.value;
  });
  if (!(system instanceof Map && system.get("little_endian"))) throw new Error("it is big-endian");
  return {
    value,
    locate(storageBytes) {
      const ranges = new Map<string, ByteRange>();
      let end = dataStart;
      for (const key of Array.isArray(keys) ? keys : []) {
        const range = { offset: end + LEGACY_COUNT_BYTES, bytes: storageBytes.get(key) ?? Number.NaN };
        ranges.set(key, range);
        end = range.offset + range.bytes;
      }
      if (end !== fileBytes) throw new Error("it is cut short, or has bytes that belong to no tensor");
      return ranges;
    },
  };
}
