const MAX_HEAD_BYTES = 2 ** 16;
/** Where these end depends on more than their own headers, or their connection is not meant to be kept. */
const UNUSUAL = /^HEAD |^HTTP\/1\.1 (1..|204|304)|^HTTP\/1\.0| HTTP\/1\.0$|^connection:.*(close|upgrade)/im;

type Expected = "head" | "chunk" | "trailer" | "nothing";

/** Counts the HTTP/1.1 messages that go one way on a connection. It gives up on any that is not plain. */
export class MessageCounter {
  #begun = 0;
  #expected: Expected = "head";
  #text = "";
  #bytesToSkip = 0;

  /** Undefined in the middle of a message, and after giving up. */
  get wholeMessages(): number | undefined {
    return this.#expected === "head" && this.#text === "" && this.#bytesToSkip === 0 ? this.#begun : undefined;
  }

  read(bytes: Buffer): void {
    for (let at = 0; at < bytes.length && this.#expected !== "nothing"; ) {
      const skipped = Math.min(this.#bytesToSkip, bytes.length - at);
      this.#bytesToSkip -= skipped;
      at += skipped;
      const end = bytes.indexOf(0x0a, at) + 1 || bytes.length;
      this.#text += bytes.toString("latin1", at, end);
      at = end;
      if (this.#text.length > MAX_HEAD_BYTES) this.#expected = "nothing";
      else if (this.#text.endsWith(this.#expected === "head" ? "\r\n\r\n" : "\r\n")) {
        this.#expected = this.#after(this.#text);
        this.#text = "";
      }
    }
  }

  #after(text: string): Expected {
    if (this.#expected === "trailer") return text === "\r\n" ? "head" : "trailer";
    if (this.#expected === "chunk") {
      const size = Number.parseInt(text, 16);
      if (!(size > 0)) return size === 0 ? "trailer" : "nothing";
      this.#bytesToSkip = size + "\r\n".length;
      return "chunk";
    }
    this.#begun++;
    if (UNUSUAL.test(text)) return "nothing";
    if (/^transfer-encoding:/im.test(text)) return "chunk";
    this.#bytesToSkip = Number(/^content-length:\s*(\d+)/im.exec(text)?.[1] ?? 0);
    return "head";
  }
}
