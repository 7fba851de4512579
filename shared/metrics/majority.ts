import { sum } from "../arithmetic.ts";
import { groupedBy } from "../grouped-by.ts";

/** Past this, the number of ways to choose overflows. */
export const MAX_VOTERS = 1024;

export interface Voter {
  answer?: string | null | undefined;
  label: boolean;
}

/**
 * Gives, for each k, the chance that the commonest answer of k completions is right, over every choice of them.
 * A tie is drawn by lot. A completion with no answer does not vote, and with no votes the choice is wrong.
 */
export function majorityVote(ks: number[]): (voters: Voter[]) => number[] {
  // Most groups split their votes in one of a few ways.
  const known = new Map<string, number[]>();
  return (voters) => {
    const answers = groupedBy(voters, ({ answer }) => answer?.replace(/\s/g, "") || null);
    answers.delete(null);
    const camps = [...answers.values()]
      .map((camp) => ({ size: camp.length, right: camp.filter(({ label }) => label).length }))
      .sort((a, b) => b.size - a.size || b.right - a.right);
    const key = JSON.stringify([voters.length, camps]);
    const chances = known.get(key) ?? chancesOf(camps, voters.length, ks);
    known.set(key, chances);
    return chances;
  };
}

function chancesOf(camps: { size: number; right: number }[], n: number, ks: number[]): number[] {
  const taken = ks.map((k) => Math.min(k, n));
  const sizes = camps.map(({ size }) => size);
  const wins = [...groupedBy(camps, ({ size }) => size)].flatMap(([size, alike]) => {
    const worth = sum(alike.map(({ right }) => right)) / size;
    const rivals = sizes.toSpliced(sizes.indexOf(size), 1);
    return worth === 0 ? [] : [waysToWin(size, rivals, n, taken).map((ways) => ways * worth)];
  });
  const all = binomials(n);
  return taken.map((k, place) => Math.min(1, sum(wins.map((ways) => ways[place] as number)) / (all[k] as number)));
}

/** For each k, the choices in which a camp has the most votes, a tie with t rivals counting 1 / (t + 1). */
function waysToWin(size: number, rivals: number[], n: number, ks: number[]): number[] {
  const ways = ks.map(() => 0);
  for (const [votes, ownWays] of binomials(size).entries()) {
    if (votes === 0) continue;
    const strong = rivals.filter((rival) => rival >= votes);
    // The others cannot reach that many votes, so any number of them may be chosen.
    const weak = binomials(n - size - sum(strong));
    for (const [ties, beaten] of waysNotToLose(strong, votes).entries()) {
      for (const [place, k] of ks.entries()) {
        const left = k - votes * (ties + 1);
        const rest = beaten.reduce((total, each, chosen) => total + each * (weak[left - chosen] ?? 0), 0);
        ways[place] = (ways[place] as number) + (ownWays * rest) / (ties + 1);
      }
    }
  }
  return ways;
}

/** At [t][d]: the ways in which t rivals get exactly `votes`, and the others fewer each and d in all. */
function waysNotToLose(rivals: number[], votes: number): Float64Array[] {
  let table = [Float64Array.of(1)];
  for (const [done, rival] of rivals.entries()) {
    const choose = binomials(rival);
    const next = Array.from({ length: done + 2 }, (_, ties) => new Float64Array((done + 1 - ties) * (votes - 1) + 1));
    for (const [ties, row] of table.entries()) {
      const [beaten, tied] = [next[ties] as Float64Array, next[ties + 1] as Float64Array];
      row.forEach((ways, chosen) => {
        tied[chosen] = (tied[chosen] as number) + ways * (choose[votes] as number);
        for (let more = 0; more < votes; more++) {
          beaten[chosen + more] = (beaten[chosen + more] as number) + ways * (choose[more] as number);
        }
      });
    }
    table = next;
  }
  return table;
}

/** C(n, 0) to C(n, n). */
function binomials(n: number): number[] {
  const row = [1];
  for (let k = 0; k < n; k++) row.push((row[k] as number) * ((n - k) / (k + 1)));
  return row;
}
