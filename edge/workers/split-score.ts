import { openingOf, ranked } from "../../shared/worker-pools.ts";
import type { Answers, ScoreCall } from "../../shared/worker-protocol.ts";
import { unlikeWorkers } from "./likeness.ts";
import type { WorkerLink } from "./worker-link.ts";

type Scored = Answers["score"];

/** Gives each group to the worker that has its prefix, and puts the answers back in order. */
export async function scoreInParts(
  call: ScoreCall,
  workers: WorkerLink[],
  send: (part: ScoreCall) => Promise<Scored>,
): Promise<Scored> {
  const live = workers.filter(({ isDown }) => !isDown);
  const candidates = live.length > 0 ? live : workers;
  const homes = call.groups.map((group) => ranked(candidates, openingOf(group))[0]);
  const used = [...new Set(homes)];
  if (used.length < 2) return send(call);

  const answers = await Promise.all(
    used.map((home) => send({ ...call, groups: call.groups.filter((_, index) => homes[index] === home) })),
  );
  const [{ scorer }] = answers as [Scored];
  if (answers.some((answer) => answer.scorer.fingerprint !== scorer.fingerprint)) throw unlikeWorkers();
  const answerOf = (home: WorkerLink | undefined): Scored => answers[used.indexOf(home)] as Scored;
  return {
    scorer,
    results: homes.map((home) => answerOf(home).results.shift() ?? []),
    counts: homes.map((home) => answerOf(home).counts.shift() ?? []),
  };
}
