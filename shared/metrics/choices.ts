// Exact means over every way to choose k of a group's n completions. A k above n stands for n.

/** Every k up to 16, then 24, 32, 48, 64 and so on, and n. */
export function ksUpTo(n: number): number[] {
  const ks: number[] = [];
  for (let k = 1; k < n; k += k < 16 ? 1 : 2 ** (Math.floor(Math.log2(k)) - 1)) ks.push(k);
  return [...ks, n];
}

/** The chance that any of the k is right. */
export function passAtK(n: number, right: number, k: number): number {
  let allWrong = 1;
  for (let drawn = 0; drawn < Math.min(k, n) && allWrong > 0; drawn++) allWrong *= (n - right - drawn) / (n - drawn);
  return 1 - allWrong;
}

/** What each place is worth, from the highest score down. Equal scores share the mean of their worths. */
export function worthsByRank(candidates: { score: number; worth: number }[]): number[] {
  const sorted = candidates.toSorted((a, b) => b.score - a.score || 0);
  const worths: number[] = [];
  let total = 0;
  for (const [place, { score, worth }] of sorted.entries()) {
    total += worth;
    if (score === sorted[place + 1]?.score) continue;
    const mean = total / (place + 1 - worths.length);
    while (worths.length <= place) worths.push(mean);
    total = 0;
  }
  return worths;
}

/** The worth of the highest-scored of the k. Place i, from 1, is that one with the chance C(n - i, k - 1) / C(n, k). */
export function bestOfK(worths: number[], k: number): number {
  const n = worths.length;
  const taken = Math.min(k, n);
  let chance = taken / n;
  let total = 0;
  for (let place = 1; place <= n - taken + 1; place++) {
    total += chance * (worths[place - 1] as number);
    chance *= (n - place - taken + 1) / (n - place);
  }
  return Math.min(total, 1);
}
