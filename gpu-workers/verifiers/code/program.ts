import { lastQuestionIn } from "../../../shared/conversation/turns.ts";
import type { Group } from "../../../shared/schemas/group.ts";
import { fencesIn, lastTagged } from "../fences.ts";
import type { Suite } from "./suite.ts";

const SYNTAX = {
  python: {
    fence: /^(python[\d.]*|py3?|pypy3?)$/,
    declaration: /^[ \t]*(?:(?:async[ \t]+)?def|class)[ \t]+([\p{L}\p{N}_]+)|^([\p{L}\p{N}_]+)[ \t]*=[ \t]*lambda\b/gmu,
    io: /\b(input|print|stdin|stdout)\b/,
  },
  javascript: {
    fence: /^(javascript|[cm]?js|node(js)?)$/,
    declaration:
      /\b(?:function[ \t*]+|class[ \t]+)([\p{L}\p{N}_$]+)|^(?:export )?(?:const|let|var)[ \t]+([\p{L}\p{N}_$]+)[ \t]*=[^\n]{0,200}(?:=>|\bfunction\b)/gmu,
    io: /\b(console|stdin|stdout|readline|readFileSync)\b/,
  },
};
const READS = /\b(input|stdin|readline|readFileSync)\b|\bopen\(0/;
type LanguageName = keyof typeof SYNTAX;

function declaredIn(code: string, language: LanguageName): string[] {
  return [...code.matchAll(SYNTAX[language].declaration)].map(([, first, second]) => first ?? second ?? "");
}

/** The code in a prompt that declares the entry point: a fenced block, or else all of it. */
export function stubIn(prompt: Group["prompt"], entryPoint: string, language: LanguageName): string {
  const text = lastQuestionIn(prompt);
  return (
    [text, ...fencesIn(text).map(({ code }) => code)].findLast((code) =>
      declaredIn(code, language).includes(entryPoint),
    ) ?? ""
  );
}

/** Finds the program in a completion. A later block often only shows how it is used, or what it prints. */
export function programFinder(suite: Suite, language: LanguageName): (text: string) => string {
  const { fence, io } = SYNTAX[language];
  const { tests = "", entryPoint, stub = "" } = "assertions" in suite ? suite.assertions : {};
  const wanted = new Set(entryPoint ? [entryPoint] : `${tests}`.match(/[\p{L}\p{N}_$]+/gu));
  const isProgram = (code: string): boolean =>
    "cases" in suite ? io.test(code) : declaredIn(code, language).some((name) => wanted.has(name));

  return (whole) => {
    const tagged = lastTagged(whole, "answer") ?? lastTagged(whole, "code");
    // Tags around a word are a string in a program, or a part of the prose.
    const text = tagged !== undefined && isProgram(tagged) ? tagged : whole;
    const fences = fencesIn(text);
    const named = fences.filter((each) => fence.test(each.language));
    const blocks = [...fences.filter((each) => each.language === ""), ...named].map(({ code }) => code);
    const found =
      ("cases" in suite ? blocks.findLast((code) => READS.test(code)) : undefined) ?? blocks.findLast(isProgram);
    if (found !== undefined) return found;
    // A model that goes on from a block that the prompt opened writes only the closing fence.
    const [first] = fences;
    const before = text.slice(0, first?.start);
    if (!first || (first.language === "" && (isProgram(before) || (stub && /^\n*[ \t]/.test(before))))) return before;
    return blocks.at(-1) ?? "";
  };
}
