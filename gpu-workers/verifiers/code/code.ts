import { formatCount } from "../../../shared/limits.ts";
import type { OptionsOf } from "../../../shared/schemas/verifiers/table.ts";
import { brokenReference, excerpt, type Host, type Prepare, type Verdict } from "../verifier.ts";
import type { AssertionRun, Language, Limits, Outcome, Status } from "./language.ts";
import { differenceOf } from "./outputs.ts";
import { programFinder } from "./program.ts";
import { MAX_TESTS, type Suite, suiteOf } from "./suite.ts";

type Options = OptionsOf<"code">;

const LANGUAGES: Record<Options["language"], () => Promise<{ language(host: Host): Language }>> = {
  python: () => import("./python/python.ts"),
  javascript: () => import("./javascript/javascript.ts"),
};

/** The runners keep a program's own time. This is for our work around each run, and for a runner that is stuck. */
const OVERHEAD_MS = 3000;
const OVERRUNS = new Set<Status>(["timeout", "memory", "output_limit"]);
const MAX_MESSAGES = 20;

export const prepare: Prepare<"code"> = async (options, task, host) => {
  host.renewDeadline(options.timeout_ms + OVERHEAD_MS);
  const suite = suiteOf(task, options);
  const language = (await LANGUAGES[options.language]()).language(host);
  const names =
    "cases" in suite ? suite.cases.map(({ input }) => input) : await language.plan(suite.assertions, options);
  if (names.length === 0)
    throw brokenReference("The reference has no test that checks anything, so any program would pass.");
  if (names.length > MAX_TESTS) throw brokenReference(`The reference has more than ${formatCount(MAX_TESTS)} tests.`);
  const findProgram = programFinder(suite, options.language);
  return {
    async check({ text }) {
      host.renewDeadline(OVERHEAD_MS);
      const program = findProgram(text);
      if (program.trim() === "") {
        return {
          score: 0,
          passed: false,
          details: { answer: null, reason: `There is no ${options.language} program.` },
        };
      }
      const outcomes = new Map<number, Outcome>();
      let [leftMs, usedMs] = [options.total_timeout_ms, 0];
      while (outcomes.size < names.length && leftMs > 0) {
        host.renewDeadline(options.timeout_ms + OVERHEAD_MS);
        const run = await runNext(language, program, suite, outcomes, { ...options, total_timeout_ms: leftMs });
        if (run.outcomes.size === 0) throw new Error("A run decided no test.");
        for (const [index, outcome] of run.outcomes) outcomes.set(index, outcome);
        leftMs -= run.chargedMs;
        usedMs += Math.max(run.usedMs ?? 0, run.chargedMs);
        // The verdict is known, and each further overrun would take as long again.
        if (!options.partial_credit && [...run.outcomes.values()].some(({ status }) => OVERRUNS.has(status))) break;
      }
      const { details, ...verdict } = verdictOf(program, names, outcomes, options);
      return { ...verdict, details: { ...details, time_ms: Math.ceil(usedMs) } };
    },
  };
};

async function runNext(
  language: Language,
  program: string,
  suite: Suite,
  decided: Map<number, Outcome>,
  options: Limits & Pick<Options, "tolerance">,
): Promise<AssertionRun> {
  if ("assertions" in suite) return language.runAssertions(program, suite.assertions, [...decided.keys()], options);
  const { input = "", outputs = [] } = suite.cases[decided.size] ?? {};
  const ended = input === "" || input.endsWith("\n") ? input : `${input}\n`;
  const { stdout, chargedMs, usedMs, ...ending } = await language.runOnInput(program, ended, options);
  const differences =
    ending.status === "passed" ? outputs.map((output) => differenceOf(stdout, output, options.tolerance)) : [undefined];
  const outcome: Outcome = differences.includes(undefined)
    ? ending
    : { ...ending, status: "failed", message: differences[0] };
  return { outcomes: new Map([[decided.size, outcome]]), chargedMs, usedMs };
}

function verdictOf(program: string, names: string[], outcomes: Map<number, Outcome>, options: Options): Verdict {
  let messages = 0;
  const tests = names.map((name, index) => {
    const { status, time_ms, message } = outcomes.get(index) ?? { status: "skipped", time_ms: 0 };
    const isExplained = status !== "passed" && status !== "skipped" && messages++ < MAX_MESSAGES;
    return {
      status,
      passed: status === "passed",
      time_ms: Math.round(time_ms * 100) / 100,
      ...(isExplained && { test: excerpt(name, 200), message: excerpt(message ?? "", 300) }),
    };
  });
  const passes = tests.filter(({ passed }) => passed).length;
  const explained = tests.findIndex(({ message }) => message !== undefined);
  const first = explained === -1 ? tests.findIndex(({ passed }) => !passed) : explained;
  const reason = `Test ${first + 1} of ${tests.length}: ${tests[first]?.message || "There was no time left for it."}`;
  return {
    score: options.partial_credit ? passes / tests.length : Number(first === -1),
    passed: first === -1,
    details: { answer: excerpt(program), ...(first !== -1 && { reason }), tests_passed: passes, tests },
  };
}
