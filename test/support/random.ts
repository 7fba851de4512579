import { createHash } from "node:crypto";

/** Numbers from 0 up to 1, the same for the same seed. */
export function seededRandom(seed: number) {
  let count = 0;
  return () => createHash("md5").update(`${seed} ${count++}`).digest().readUInt32BE() / 2 ** 32;
}
