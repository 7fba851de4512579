import type { Input } from "../layouts/layout.ts";

interface Branch {
  tokens: Int32Array;
  /** By where each parts from `tokens`, and its token there. */
  forks: Map<string, Branch>;
}

/** Counts what each input of one group shares with those before it, which no cache's state can change. */
export class GroupPrefixes {
  readonly #root: Branch = { tokens: new Int32Array(), forks: new Map() };

  /** An encoder shares nothing, unless its whole input is repeated. */
  add({ passages }: Input, isCausal: boolean): number {
    let shared = 0;
    for (const { tokens } of passages) {
      const { length, isRepeated } = this.#insert(tokens);
      if (isCausal || isRepeated) shared += length;
    }
    return shared;
  }

  #insert(tokens: Int32Array): { length: number; isRepeated: boolean } {
    for (let [branch, start, length] = [this.#root, 0, 0]; ; start = length) {
      while (length < tokens.length && branch.tokens[length - start] === tokens[length]) length++;
      if (length === tokens.length && length - start === branch.tokens.length) return { length, isRepeated: true };
      const place = `${length} ${tokens[length]}`;
      const fork = branch.forks.get(place);
      if (!fork) {
        branch.forks.set(place, { tokens: tokens.slice(length), forks: new Map() });
        return { length, isRepeated: false };
      }
      branch = fork;
    }
  }
}
