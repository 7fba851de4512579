import { closingBrace } from "./brackets.ts";
import { alternativesAfter, alternativesBefore, isFormula, sentencesOf, valuesIn, wordsIn } from "./prose.ts";
import { MAX_LENGTH } from "./read.ts";
import type { Givens } from "./salience.ts";
import { isBoxChanged, isDenied } from "./stance.ts";

export interface Found {
  source: "box" | "tags" | "marker" | "sentence";
  /** What the closing statement puts forward. There are several when it lists them. */
  parts: string[];
  /** The boxes before it, which may hold the first parts of an answer in several. */
  earlier?: string[];
  /** The words that the parts were taken from, for a reference in words. */
  phrase?: string;
}

interface Span {
  start: number;
  end: number;
  content: string;
}

const MAX_SPANS = 64;
/** Sentences are read only this far from the end, so a long completion costs one scan. */
const TAIL = 2 * MAX_LENGTH;
const MAX_GAP = 400;
const CORRECTION =
  /\b(?:wait|actually|mistake|error|wrong|incorrect|correct(?:ion|ed|ing)|correct (?:answer|value)|sorry|oops|instead|rather|should be|I meant?|no,|re-?(?:check|comput|calculat))/i;
const RETRACTION =
  /\b(?:(?:no,|wrong|incorrect|mistake|sorry|oops|actually)[^\d\n]{0,30}?\b(?:it's|it is|it should be|I meant?)|no,(?= \$?-?[\d.,/]+\$?\.?$)) ([^\n]{1,80}?)\.?$/i;
const DOUBT = /\b(?:or|maybe|perhaps|possibly|alternatively|also|could|might)\b/i;
const MARKER =
  /\b(?:(?<!(?:find|check|verify|calculate|determine) the )answers?|(?<=correct |best |right )(?:option|choice))\**(?: to [^\n.]{1,40}?)?(?: (?:is|are|would be|will be|should be|must be)\b\**:?| ?[:=])\**|(?:^|\n)A:|"answer": ?(?=[^{}\n]*\s*\}\W*$)|####(?!#| *(?:\*\*|\d+\. )?\p{L}{2,}[^\n]*\n+[^\n])|答案[是为:：]+/giu;

/** The last boxes, in order. Undefined when the very last never closes, as in a completion that was cut off. */
function boxesIn(text: string): Span[] | undefined {
  const boxes: Span[] = [];
  let start = text.length;
  for (let seen = 0; seen < MAX_SPANS && start > 0; seen++) {
    start = text.lastIndexOf("\\boxed", start - 1);
    if (start === -1) break;
    const nearby = text.slice(start, start + TAIL);
    const [opening = "", bare] = /^\\boxed(?: ?\{| ([^\s$]+))/.exec(nearby) ?? [];
    const close = bare || !opening ? undefined : closingBrace(nearby, opening.length);
    if (opening && !bare && close === undefined && boxes.length === 0)
      return nearby.length < TAIL ? undefined : [{ start, end: text.length, content: nearby }];
    const content = bare ?? (close === undefined ? "" : nearby.slice(opening.length, close).trim());
    const end = start + (close === undefined ? opening.length : close + 1);
    while (boxes[0] && boxes[0].start < end) boxes.shift();
    if (content) boxes.unshift({ start, end, content });
  }
  return boxes;
}

function tagsIn(text: string): Span[] {
  const tags: Span[] = [];
  for (let close = text.lastIndexOf("</answer>"); close !== -1 && tags.length < MAX_SPANS; ) {
    const start = text.lastIndexOf("<answer>", close);
    if (start === -1) break;
    tags.unshift({ start, end: close + "</answer>".length, content: text.slice(start + "<answer>".length, close) });
    close = text.lastIndexOf("</answer>", start);
  }
  return tags;
}

/** Leaves out the denied ones, and those before them that said the same. */
function standing<Each extends Span>(spans: Each[], isDropped: (span: Each) => boolean): Each[] {
  const dropped = new Set<string>();
  const keeps = (span: Each): boolean => {
    if (isDropped(span)) dropped.add(span.content);
    return !dropped.has(span.content);
  };
  return spans.toReversed().filter(keeps).reverse();
}

/** Whether the text between two answers leaves both standing in one statement. */
function isOneStatement(gap: string): boolean {
  if (gap.length > MAX_GAP) return false;
  const words = wordsIn(gap);
  if (DOUBT.test(gap) && words.length <= 8 && !/\bor rather\b/i.test(gap)) return true;
  if (CORRECTION.test(gap) || /\bfinal\b/i.test(gap)) return false;
  const isLinked = words.every((word) => /^(?:and|the)$/i.test(word)) && !/\d.*=|=.*\d/s.test(gap);
  return isLinked || !/[.!?](?:\s|\$|\\[)\]])|\n/.test(gap);
}

/** The spans of the closing statement, and those before it back to the last correction. */
function closing(text: string, spans: Span[]): { own: Span[]; earlier: Span[] } {
  const gap = (index: number): string => text.slice(spans[index - 1]?.end, spans[index]?.start);
  let first = spans.length - 1;
  while (first > 0 && isOneStatement(gap(first))) first--;
  let oldest = first;
  while (oldest > 0 && !CORRECTION.test(gap(oldest))) oldest--;
  return { own: spans.slice(first), earlier: spans.slice(oldest, first) };
}

function fromBoxes(text: string, boxes: Span[]): Found {
  const { own, earlier } = closing(text, boxes);
  const [start = 0, end = 0] = [own[0]?.start, own.at(-1)?.end];
  const parts = [
    ...alternativesBefore(text.slice(Math.max(0, start - 80), start)),
    ...own.map(({ content }) => content),
    ...alternativesAfter(text.slice(end, end + MAX_GAP)),
  ];
  return { source: "box", parts, earlier: earlier.map(({ content }) => content) };
}

/** As in "Wait, no, it is 4", at the very end. */
function retraction(after: string): Found | undefined {
  const [, value] = RETRACTION.exec(after) ?? [];
  const parts = value ? valuesIn(value, true) : [];
  return parts.length > 0 ? { source: "sentence", parts } : undefined;
}

/** Without a marker that stands, `otherwise` reads what follows the last denied one. */
function fromMarker(tail: string, otherwise?: (rest: string) => Found | undefined): Found | undefined {
  const markers = [...tail.matchAll(MARKER)].slice(-MAX_SPANS);
  const all = markers.flatMap(({ 0: marker, index }, order) => {
    const after = tail.slice(
      index + marker.length,
      marker.startsWith('"') ? tail.lastIndexOf("}") : markers[order + 1]?.index,
    );
    const [sentence = "", ...rest] = sentencesOf(after);
    // "The answer is correct" announces nothing.
    if (!sentence || /^(?:correct|right|wrong|incorrect|reasonable|consistent|valid)\b/.test(sentence)) return [];
    const stated = valuesIn(sentence, true);
    // In "Final answer: the answer is 4", the first only leads up to the second.
    if (stated.length === 0 && order < markers.length - 1 && after.trim() === sentence) return [];
    const listed = rest.every(isBareNumber) ? rest : alternativesAfter(rest.join(". "));
    const end = index + marker.length + after.indexOf(sentence) + sentence.length;
    return [{ start: index, end, content: sentence, parts: [...(stated.length > 0 ? stated : [sentence]), ...listed] }];
  });
  const statements = standing(all, ({ start, end }) => isDenied(tail, start, end));
  const last = statements.at(-1);
  const own = statements.slice(-closing(tail, statements).own.length);
  if (!last) return otherwise?.(all.length > 0 ? afterSentence(tail, all.at(-1)?.end) : tail);
  const parts = own.flatMap((each) => each.parts);
  return retraction(tail.slice(last.end)) ?? { source: "marker", parts, phrase: last.content };
}

const afterSentence = (text: string, end = 0): string => text.slice(end).replace(/^[.?!]/, "");

const isBareNumber = (line: string): boolean => /^[-*$ ]*\d[\d.,/]*\$?$/.test(line);

function fromSentence(tail: string, givens?: Givens): Found | undefined {
  const sentences = sentencesOf(tail);
  const phrase = sentences.at(-1);
  if (!phrase || tail.endsWith("?")) return undefined;
  if (isFormula(tail) && /\\begin|\\\[|\$\$/.test(tail)) return { source: "sentence", parts: [tail.trim()] };
  // One closing courtesy may follow the answer.
  const isCourtesy = sentences.length > 1 && /\b(?:hope|let me know)\b/i.test(phrase);
  const last = sentences.length - (isCourtesy ? 2 : 1);
  let first = last;
  const continues = (index: number): boolean =>
    /^(?:or|maybe|perhaps)\b/i.test(sentences[index] ?? "") ||
    sentences.slice(index - 1, index + 1).every(isBareNumber);
  while (first > 0 && continues(first)) first--;
  const parts = sentences.slice(first, last + 1).flatMap((each) => valuesIn(each.replace(/^or /i, ""), false, givens));
  const isBare = sentences.length === 1 && wordsIn(phrase).length <= 4;
  return { source: "sentence", parts: parts.length === 0 && isBare ? [phrase] : parts, phrase };
}

/** Starts at a line or a word, so that no number loses its first digits. */
function tailOf(text: string): string {
  if (text.length <= TAIL) return text;
  const tail = text.slice(-TAIL);
  return tail.slice(Math.max(0, tail.search(/\s/)));
}

/** `least` is the weakest form that counts. */
export function findAnswer(written: string, least: "box" | "marker" | "sentence", givens?: Givens): Found | undefined {
  const text = written.replaceAll("\\fbox", "\\boxed").trimEnd();
  const all = boxesIn(text);
  if (!all) return undefined;
  const boxes = standing(all, ({ start, end }) => isDenied(text, start, end) || isBoxChanged(text, start));
  const box = boxes.at(-1);
  const tags = closing(text, tagsIn(text)).own;
  if ((tags.at(-1)?.end ?? 0) > (box?.start ?? 0)) {
    const inside = tags.map(({ content }) => findInTags(content, givens));
    const isBoxed = inside.every((each) => each.source === "box");
    const parts = inside.flatMap((each) => each.parts);
    if (isBoxed || least !== "box") return { ...inside.at(-1), source: isBoxed ? "box" : "tags", parts };
    // The box is what counts, but the tags must not say otherwise.
    return box && { source: "box", parts: [...fromBoxes(text, boxes).parts, ...parts] };
  }
  if (!box) {
    if (least === "box") return undefined;
    const rest = tailOf(text.slice(all.at(-1)?.end ?? 0));
    return fromMarker(rest, least === "sentence" ? (each) => fromSentence(each, givens) : undefined);
  }
  const after = tailOf(text.slice(box.end));
  const correction = CORRECTION.test(after) ? (fromMarker(after) ?? retraction(after)) : undefined;
  if (correction?.parts.some((part) => isFormula(part) || /\d/.test(part)))
    return least === "box" ? undefined : correction;
  return fromBoxes(text, boxes);
}

function findInTags(content: string, givens?: Givens): Found {
  // It holds no opening tag, so this goes no deeper.
  const text = content.trim();
  const found = findAnswer(text, "sentence", givens);
  return found && found.parts.length > 0
    ? found
    : { source: "tags", parts: text && !text.includes("\\boxed") ? [text] : [] };
}
