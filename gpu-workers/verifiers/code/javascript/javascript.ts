import { brokenReference, excerpt, type Host } from "../../verifier.ts";
import type { AssertionRun, Assertions, InputRun, Language, Outcome } from "../language.ts";
import { Stop, stopOf } from "./engine.ts";
import type { Machine } from "./machine.ts";
import { mainScript, testedScript } from "./program-script.ts";
import type { Ending, ProgramStart, TestsRequest, TestsStart } from "./protocol.ts";
import { Run } from "./run.ts";
import { type TestScript, testScript } from "./test-script.ts";

export function language(host: Host): Language {
  const scripts = new WeakMap<Assertions, TestScript>();
  function scriptOf(assertions: Assertions): TestScript {
    const script = scripts.get(assertions) ?? testScript(assertions);
    scripts.set(assertions, script);
    return script;
  }
  // Each case of a suite runs the same program, so the last one is kept.
  let lastMain: { text: string; script: string } | undefined;
  function mainOf(text: string): string {
    if (lastMain?.text !== text) lastMain = { text, script: mainScript(text) };
    return lastMain.script;
  }
  return {
    async plan(assertions, limits) {
      const script = scriptOf(assertions);
      if (script.tests.length > 0) await rehearse(new Run(host, limits), script);
      return script.tests;
    },
    runAssertions: (program, assertions, decided, limits) =>
      runAssertions(new Run(host, limits), program, assertions, scriptOf(assertions), decided),
    runOnInput: (program, input, limits) => runOnInput(new Run(host, limits), () => mainOf(program), input),
  };
}

function play<Start>(run: Run, machine: Machine, start: Start): void {
  machine.ask("start", JSON.stringify(start));
  run.loop(() => machine.ask("isOver") === "true");
  machine.ask("finish");
}

/** Runs the tests up to their first use of the program. What goes wrong before that is no program's fault. */
async function rehearse(run: Run, { source, names, entryPoint }: TestScript): Promise<void> {
  const reached = new Stop("passed", "");
  let failure: string | undefined;
  const tests = await run.add("tests", (subject, text) => {
    if (subject === "touch") throw reached;
    if (subject === "report") failure ??= (JSON.parse(text) as Ending).message;
    return "";
  });
  try {
    play<TestsStart>(run, tests, { source, names, entryPoint, decided: [] });
  } catch (error) {
    if (error === reached) return;
    failure = stopOf(error).message;
  }
  throw brokenReference(
    failure === undefined
      ? "The tests never use the program, so any program would pass."
      : `The tests fail before they use the program. ${excerpt(failure, 300)}`,
  );
}

async function runAssertions(
  run: Run,
  text: string,
  assertions: Assertions,
  { source, names, entryPoint, tests: all }: TestScript,
  decided: number[],
): Promise<AssertionRun> {
  const outcomes = new Map<number, Outcome>();
  const times = new Map<number, number>();
  const unreached = new Stop("exited", "The tests ended before they reached this one.");
  let current: number | undefined;
  const program = await run.add("program");
  const tests = await run.add("tests", (subject, json) => {
    const request = subject as TestsRequest;
    if (request === "exit") throw unreached;
    if (request === "begin") {
      run.lap();
      current = Number(json);
    } else if (request === "end") {
      times.set(Number(json), run.lap());
      current = undefined;
    } else if (request === "report") {
      const { index, isLate, ...ending } = JSON.parse(json) as Ending & { index: number; isLate: boolean };
      outcomes.set(index, { ...ending, time_ms: (times.get(index) ?? 0) + (isLate ? run.lapMs : 0) });
    }
    return "";
  });
  let ending = unreached;
  try {
    const script = testedScript(text, assertions);
    play<ProgramStart>(run, program, { source: script, input: "", isMain: false, entryPoint });
    const offered = new Set(program.ask("names", JSON.stringify(names)).split(" "));
    if (entryPoint && !offered.has(entryPoint)) throw new Stop("error", `The program does not define ${entryPoint}.`);
    run.lap();
    play<TestsStart>(run, tests, { source, names: names.filter((name) => offered.has(name)), entryPoint, decided });
  } catch (error) {
    ending = stopOf(error);
  }
  const skipped = new Set(decided);
  const asked = [...all.keys()].filter((index) => !skipped.has(index));
  const open = asked.filter((index) => !outcomes.has(index));
  // Outside a test, a stop would come again in every further run. After the last test, it must still cost something.
  const stopped =
    current !== undefined ? [current] : ending !== unreached && open.length === 0 ? asked.slice(-1) : open;
  const status = ending.status === "passed" ? "exited" : ending.status;
  for (const [place, index] of stopped.entries()) {
    outcomes.set(index, { status, message: ending.message, time_ms: place === 0 ? run.lapMs : 0 });
  }
  return { outcomes, chargedMs: run.elapsedMs };
}

async function runOnInput(run: Run, script: () => string, input: string): Promise<InputRun> {
  const program = await run.add("program");
  let ending: Ending = { status: "passed" };
  try {
    play<ProgramStart>(run, program, { source: script(), input, isMain: true });
    run.lap();
  } catch (error) {
    const { status, message } = stopOf(error);
    ending = status === "passed" ? { status } : { status, message };
  }
  const ms = run.elapsedMs;
  return { ...ending, stdout: run.stdout.join(""), time_ms: ms, chargedMs: ms };
}
