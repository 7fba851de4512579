import { createHash } from "node:crypto";
import { MIB } from "../../shared/limits.ts";
import type { Group } from "../../shared/schemas/group.ts";

const MOST = { completions: 4096, characters: 2 * MIB };

/** All the groups while they are few, and then a uniform sample of them, which is the same every time. */
export class GroupSample {
  #kept: { group: Group; characters: number; lot: number }[] = [];
  #filled = { completions: 0, characters: 0 };
  #offered = 0;
  /** A group is kept when its lot is below this. */
  #bar = Infinity;

  get groups(): Group[] {
    return this.#kept.map(({ group }) => group);
  }

  offer(groups: Group[]): void {
    for (const group of groups) {
      const lot = createHash("md5")
        .update(`${this.#offered++}`)
        .digest()
        .readUIntBE(0, 6);
      if (lot >= this.#bar) continue;
      const characters = JSON.stringify(group).length;
      this.#kept.push({ group, characters, lot });
      this.#filled.completions += group.completions.length;
      this.#filled.characters += characters;
      if (this.#filled.completions > MOST.completions || this.#filled.characters > MOST.characters) this.#thin();
    }
  }

  #thin(): void {
    const byLot = this.#kept.toSorted((a, b) => a.lot - b.lot);
    const count = Math.max(1, Math.floor(0.75 * byLot.length));
    this.#bar = byLot[count]?.lot ?? this.#bar;
    this.#kept = byLot.slice(0, count);
    this.#filled = {
      completions: this.#kept.reduce((sum, { group }) => sum + group.completions.length, 0),
      characters: this.#kept.reduce((sum, { characters }) => sum + characters, 0),
    };
  }
}
