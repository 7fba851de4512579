import { Runtime, serializeConfig } from "miniflare";

const WORD = 8;
/** In a config's first segment, after the root pointer, a word of data, `services` and `sockets`. */
const FLAGS_WORD = 4;
const FAR_POINTER = 2;

/**
 * Gives V8 flags to each workerd that Miniflare starts from now on. Its releases that have MINIFLARE_WORKERD_V8_FLAGS
 * need Node 22, so until then the flags are added to the Cap'n Proto message that it sends.
 */
export function setV8Flags(v8Flags: string[]): void {
  const { updateConfig } = Runtime.prototype;
  const added = segmentsOf(serializeConfig({ v8Flags }));
  Runtime.prototype.updateConfig = function (config, ...rest) {
    const segments = segmentsOf(config);
    // The config's own pointer, which is null, now leads to the same word of the added segment.
    segments[0]?.writeUInt32LE((FLAGS_WORD << 3) | FAR_POINTER, FLAGS_WORD * WORD);
    segments[0]?.writeUInt32LE(segments.length, FLAGS_WORD * WORD + 4);
    return updateConfig.call(this, messageOf([...segments, ...added]), ...rest);
  };
}

/** A message starts with its count of segments less one and their sizes, padded to a word. */
const headerBytes = (count: number): number => WORD * Math.ceil((count + 1) / 2);

function segmentsOf(message: Buffer): Buffer[] {
  const count = message.readUInt32LE(0) + 1;
  let end = headerBytes(count);
  return Array.from({ length: count }, (_, index) => {
    const start = end;
    end += WORD * message.readUInt32LE(4 + 4 * index);
    return message.subarray(start, end);
  });
}

function messageOf(segments: Buffer[]): Buffer {
  const header = Buffer.alloc(headerBytes(segments.length));
  header.writeUInt32LE(segments.length - 1, 0);
  for (const [index, { length }] of segments.entries()) header.writeUInt32LE(length / WORD, 4 + 4 * index);
  return Buffer.concat([header, ...segments]);
}
