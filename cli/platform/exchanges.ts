import { MessageCounter } from "./message-counter.ts";

/** workerd reads this much of a body that the edge has left unread. With more it closes the connection. */
const FORGIVEN_BYTES = 2 ** 16;

/** Follows the requests and answers on one connection to workerd. */
export class Exchanges {
  readonly #requests = new MessageCounter();
  readonly #answers = new MessageCounter();
  #requestBytes = 0;

  /** Every request has had its whole answer. */
  get isIdle(): boolean {
    return !!this.#requests.wholeMessages && this.#requests.wholeMessages === this.#answers.wholeMessages;
  }

  asked(bytes: Buffer): void {
    this.#requests.read(bytes);
    this.#requestBytes += bytes.length;
  }

  /** Gives the bytes to pass on. workerd never says that it will close, so a caller would send its next request. */
  answered(bytes: Buffer): Buffer {
    const mayBeUnread = this.#requests.wholeMessages === undefined || this.#requestBytes > FORGIVEN_BYTES;
    const passed = mayBeUnread && this.#answers.wholeMessages !== undefined ? closingIfRefused(bytes) : bytes;
    this.#answers.read(passed);
    this.#requestBytes = 0;
    return passed;
  }
}

function closingIfRefused(answer: Buffer): Buffer {
  const [status] = /^HTTP\/1\.1 [45].*\r\n/.exec(answer.toString("latin1", 0, 64)) ?? [];
  if (!status) return answer;
  return Buffer.concat([Buffer.from(`${status}Connection: close\r\n`), answer.subarray(status.length)]);
}
