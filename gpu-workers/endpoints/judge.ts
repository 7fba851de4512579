import { failedResult, ResultError } from "../../shared/errors.ts";
import type { Group } from "../../shared/schemas/group.ts";
import type { Result } from "../../shared/schemas/score.ts";
import { ask, CUT_OFF, callsOf, candidatesOf, type Finding } from "./ask.ts";
import type { Finish, Jobs, Later } from "./jobs.ts";
import type { JudgeOptions } from "./options.ts";
import { settingOf, TASKS } from "./prompts.ts";
import { ratingChoices, YES_OR_NO } from "./verdicts.ts";

type Options = JudgeOptions<"rating" | "yes_no">;

/** Asks for a rating, or a yes or no, of each completion alone. */
export function judgeEach(group: Group, options: Options, jobs: Jobs): Finish {
  const setting = settingOf(group, group.reference);
  const task = TASKS[options.mode](options.criteria);
  const [choices, worst] =
    options.mode === "rating" ? [ratingChoices(...options.scale), options.scale[0]] : [YES_OR_NO, 0];
  const findings = candidatesOf(group, options).map((candidate): Later<Finding> => {
    if (candidate instanceof ResultError) return () => candidate;
    if (candidate.isCutOff) return () => ({ value: worst, reason: CUT_OFF, samples: undefined, calls: 0 });
    return ask({ setting, candidates: [candidate], task, choices }, options, jobs);
  });
  return () => {
    const found = findings.map((finding) => finding());
    return { results: found.map((finding) => resultOf(finding, options)), calls: found.map(callsOf) };
  };
}

function resultOf(finding: Finding | ResultError, options: Options): Result {
  if (finding instanceof ResultError) return failedResult(finding);
  const { value, calls, ...details } = finding;
  if (options.mode === "yes_no") return { score: value, error: null, passed: value > 0.5, details };
  const [low, high] = options.scale;
  const score = options.normalize ? (value - low) / (high - low) : value;
  return { score, error: null, details: { rating: value, ...details } };
}
