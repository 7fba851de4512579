import type { VerifierType } from "../../shared/schemas/verifiers/table.ts";
import { groupsForWorker } from "../../shared/worker-protocol.ts";
import type { Planner } from "./plan.ts";

export const planVerifier: Planner<VerifierType> = (scorer) => ({
  definition: scorer,
  needsWholeGroups:
    ("vote" in scorer && !!scorer.vote) || (scorer.type === "code" && scorer.partial_credit === "verpo"),
  key: JSON.stringify(scorer),
  run: (groups, work, expect_fingerprint) =>
    work.call({ type: "verify", scorer, expect_fingerprint, groups: groupsForWorker(groups) }),
});
