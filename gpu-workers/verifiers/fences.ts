export interface Fence {
  /** In lower case, and empty when none is named. */
  language: string;
  code: string;
  /** Where its opening line starts. */
  start: number;
}

// Models also open a block at the end of a sentence, and close one at the end of a line of code.
const OPENING =
  /^(?<indent>[ \t]*)(?:(?<marks>`{3,}|~{3,})|[^`]*(?<late>`{3,}))[ \t]*(?<language>[\w+#.-]*)(?<rest>[^`]*)$/;
/** What follows the language is mostly a title, but can be the first line of the code. */
const FIRST_LINE = /^\s*(select\b|with\b|\{\s*("|$)|\[)/i;
const FENCE_LINE = /^[ \t]{0,16}(?:```|~~~)(.{0,40})/gm;
const ONE_LINE = /```(?:(sql|sqlite|json|python|py|javascript|js)[ \t]+)?([^`]+)```/gi;

/** The fenced blocks of Markdown. One that never closes runs to the end. */
export function fencesIn(text: string): Fence[] {
  const fences: Fence[] = [];
  let open: (Omit<Fence, "code"> & { marks: string; indent: RegExp; lines: string[] }) | undefined;
  const close = (): void => {
    if (open) fences.push({ language: open.language, code: open.lines.join("\n"), start: open.start });
    open = undefined;
  };
  let next: RegExpExecArray | null | undefined;
  /** Then marks at the end of a line of code are a part of it. */
  function closesLater(from: number): boolean {
    FENCE_LINE.lastIndex = from;
    if (next === undefined || (next && next.index < from)) next = FENCE_LINE.exec(text);
    return !!next && next[1]?.trim() === "";
  }
  for (const { 0: line, index: start } of text.matchAll(/[^\r\n]*(?:\r\n?|\n|$)/g)) {
    const trimmed = line.trimEnd();
    if (open) {
      const isClosing =
        trimmed.endsWith(open.marks) && (/^\s*[`~]+$/.test(trimmed) || !closesLater(start + line.length));
      const end = isClosing ? trimmed.length - open.marks.length : line.replace(/\r?\n?$/, "").length;
      const code = line.slice(0, end).replace(open.indent, "");
      if (isClosing ? /[^\s`~]/.test(code) : line !== "") open.lines.push(code);
      if (isClosing) close();
    } else if (trimmed.length <= 2000 && /```|~~~/.test(trimmed)) {
      const { indent = "", marks, late, language = "", rest = "" } = OPENING.exec(trimmed)?.groups ?? {};
      const spaces = new RegExp(`^[ \\t]{0,${marks ? indent.length : 0}}`);
      const opener = marks ?? (late && trimmed.endsWith(language || late) ? late : undefined);
      const lines = FIRST_LINE.test(rest) ? [rest.trim()] : [];
      if (opener) open = { language: language.toLowerCase(), marks: opener, indent: spaces, lines, start };
      else
        for (const [, name = "", code = ""] of trimmed.matchAll(ONE_LINE))
          fences.push({ language: name.toLowerCase(), code, start });
    }
  }
  close();
  return fences;
}

/** What the last pair of such tags encloses. */
export function lastTagged(text: string, tag: string): string | undefined {
  const end = text.lastIndexOf(`</${tag}>`);
  const start = end === -1 ? -1 : text.lastIndexOf(`<${tag}>`, end);
  return start === -1 ? undefined : text.slice(start + tag.length + 2, end);
}
