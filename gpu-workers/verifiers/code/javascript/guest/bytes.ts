// As much of `Buffer` and the text codecs as programs use to read and write their streams.
const CHUNK = 8192;

function binaryOf(bytes: Uint8Array): string {
  let text = "";
  for (let at = 0; at < bytes.length; at += CHUNK) {
    text += Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + CHUNK));
  }
  return text;
}

const isBinary = (encoding: string): boolean => /^(latin1|binary|ascii)$/i.test(encoding);

function checked(encoding: string): string {
  if (!isBinary(encoding) && !/^(utf-?8|hex)$/i.test(encoding)) throw new TypeError(`Unknown encoding: ${encoding}`);
  return encoding;
}

export class Bytes extends Uint8Array {
  override toString(encoding = "utf8", start = 0, end = this.length): string {
    const bytes = this.subarray(start, end);
    if (checked(encoding) === "hex") return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
    const binary = binaryOf(bytes);
    if (isBinary(encoding)) return binary;
    return binary.replace(/[\x80-\xff]+/g, (run) => {
      try {
        return decodeURIComponent(escape(run));
      } catch {
        return "\ufffd";
      }
    });
  }

  override slice(start?: number, end?: number): Bytes {
    return this.subarray(start, end) as Bytes;
  }
}

export function bytesOf(source: string | ArrayLike<number>, encoding = "utf8"): Bytes {
  if (typeof source !== "string") return new Bytes(source);
  if (checked(encoding) === "hex")
    return new Bytes((source.match(/../g) ?? []).map((pair) => Number.parseInt(pair, 16)));
  const binary = isBinary(encoding) ? source : unescape(encodeURIComponent(source.toWellFormed()));
  const bytes = new Bytes(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

export function textOf(data: unknown): string {
  if (typeof data === "string") return data;
  if (data instanceof Uint8Array) return new Bytes(data).toString();
  throw new TypeError('The "chunk" argument must be of type string or an instance of Buffer or Uint8Array.');
}

export const byteGlobals = {
  Buffer: {
    from: bytesOf,
    alloc: (size: number, fill = 0) => new Bytes(size).fill(fill),
    allocUnsafe: (size: number) => new Bytes(size),
    byteLength: (text: string) => bytesOf(text).length,
    isBuffer: (value: unknown) => value instanceof Bytes,
    [Symbol.hasInstance]: (value: unknown) => value instanceof Bytes,
    concat(parts: Uint8Array[]): Bytes {
      const whole = new Bytes(parts.reduce((sum, { length }) => sum + length, 0));
      let at = 0;
      for (const part of parts) {
        whole.set(part, at);
        at += part.length;
      }
      return whole;
    },
  },
  TextEncoder: class {
    encode = (text = "") => new Uint8Array(bytesOf(text));
  },
  TextDecoder: class {
    decode = (bytes: Uint8Array) => new Bytes(bytes).toString();
  },
};
