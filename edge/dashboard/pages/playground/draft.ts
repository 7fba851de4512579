import type { Group } from "../../../../shared/schemas/group.ts";
import type { Advantage, ScoreRequest } from "../../../../shared/schemas/score.ts";
import { session } from "../../api/session.ts";
import { parseJsonField, parseScorer } from "../../components/pickers.tsx";
import { Store } from "../../store.ts";
import { type Draft, EXAMPLES, FIRST_EXAMPLE } from "./examples.ts";

/** It outlasts a visit to another page, and not a change of key. */
export const draft = new Store<Draft>(EXAMPLES[FIRST_EXAMPLE]);
session.subscribe(() => draft.set(EXAMPLES[FIRST_EXAMPLE]));

export function edit(changes: Partial<Draft>): void {
  draft.set({ ...draft.value, ...changes });
}

export function editAsJson(group: Group): void {
  edit({ json: JSON.stringify(group, null, 2) });
}

export function groupOf({ json, prompt, completions, reference, isReferenceJson }: Draft): Group {
  if (json !== undefined) return parseJsonField("Group", json);
  if (reference === "") return { prompt, completions };
  // It is never guessed from the text: [1, 2] may be an interval, or a list of two answers.
  return { prompt, completions, reference: isReferenceJson ? parseJsonField("Reference", reference) : reference };
}

export function requestOf(given: Draft): ScoreRequest {
  const advantage = (given.advantage || undefined) as Advantage | undefined;
  return { scorer: parseScorer(given.scorer), advantage, groups: [groupOf(given)] };
}
