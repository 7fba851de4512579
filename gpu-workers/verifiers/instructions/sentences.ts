// Counts sentences by the rules of Punkt, the NLTK tokenizer that IFEval uses, with the lists of its English model.
// That model also knows the capitalisation of 20,000 words. Function words and the text's own stand in for those.

const ABBREVIATIONS = wordSet(`
  a.a a.c a.d a.g a.h a.m a.m.e a.s a.t adm ala ariz aug ave b.f b.v bros c c.i.t c.o.m.b c.v calif chg cie co col
  colo conn corp cos ct d d.c d.h d.w dec dr e e.f e.h e.l e.m f f.g f.j feb fla fri ft g g.d g.f g.k ga gen h h.c
  h.f h.m i.m.s ill inc j.b j.c j.j j.k j.p j.r jan jr k kan ky l l.a l.f l.p lt ltd m m.b.a m.d.c m.j maj messrs mg
  mich minn mr mrs ms n n.c n.d n.h n.j n.m n.v n.y nev nov oct ok okla ore p p.a.m p.m pa ph.d prof r r.a r.h r.i
  r.j r.k r.t rep reps s s.a s.a.y s.c s.g s.p.a s.s sen sep sept sr st sw t t.j tenn tues u.k u.n u.s u.s.a u.s.s.r
  v va vs vt w w.c w.r w.va w.w wash wed wis yr`);

/** With a capital, these start a sentence even after an abbreviation. */
const STARTERS = wordSet(`
  according although among both but despite even he her here however i if in indeed instead it many meanwhile
  moreover most nevertheless nonetheless nor please sales separately similarly since so some thank the there these
  they this though thus under when which while yet your`);

const FUNCTION_WORDS = wordSet(`
  a after all also an and are as at before by can do each every for from his how is its just let my no not now of on
  once one or our that then to we what where who why will with you`);

const POSSIBLE_END = /[.?!](?=[)";}\]*:@'({[?!]|\s+\S)/g;
const TOKEN = /-{2,}|\.{2,}|[^\s("`{[:;&#*@)}\],-](?:(?!--|\.\.|,$)[^\s)";}\]*:@'({[?!])*|\S/g;
const NUMBER = /^-?[.,]?\d[\d,.-]*$/;
/** What follows the letter of an outline's item is a heading, not a surname. */
const OUTLINE_HEADING = /(?<=^[ \t]{0,16}\p{Lu}\. )\p{Lu}\p{Ll}+/gmu;
const INITIAL = /^[\p{L}_]\.$/u;
const ONLY_CLOSERS = /^["')\]}]+$/;

function wordSet(words: string): Set<string> {
  return new Set(words.trim().split(/\s+/));
}

export function countSentences(text: string): number {
  const chunks = text.match(/\S+/g) ?? [];
  const seen = [/(?<!\p{L})\p{Ll}+/gu, OUTLINE_HEADING].flatMap((pattern) => text.match(pattern) ?? []);
  const commonWords = new Set([...STARTERS, ...FUNCTION_WORDS, ...seen.map((word) => word.toLowerCase())]);
  let count = chunks.length > 0 ? 1 : 0;
  for (const [index, chunk] of chunks.entries()) {
    const following = chunks[index + 1] ?? "";
    // Of several marks with no space between them, only the last can end a sentence.
    let end = 0;
    for (const mark of `${chunk} ${following.charAt(0)}`.matchAll(POSSIBLE_END)) end = mark.index + 1;
    if (end === 0) continue;
    const rest = chunk.slice(end);
    const tokens = [chunk.slice(0, end + 1), rest ? "" : following].flatMap((part) => part.match(TOKEN) ?? []);
    const isEnd = tokens.some((token, at) => endsSentence(token, tokens[at + 1], commonWords));
    // Closing quotes and brackets belong to the sentence before them.
    const isOnlyClosers = index + (rest ? 1 : 2) === chunks.length && ONLY_CLOSERS.test(rest || following);
    if (isEnd && !isOnlyClosers) count++;
  }
  return count;
}

function endsSentence(token: string, next: string | undefined, commonWords: Set<string>): boolean {
  if (next === undefined) return false;
  if (token === "." || token === "?" || token === "!") return true;
  if (!token.endsWith(".")) return false;
  const stem = token.slice(0, -1).toLowerCase();
  const nextWord = next.toLowerCase().replace(/\.$/, "");
  const isCapitalNext = /^\p{Lu}/u.test(next);
  const isInitial = INITIAL.test(token);
  if (stem.endsWith(".") || ABBREVIATIONS.has(stem.slice(stem.lastIndexOf("-") + 1))) {
    return !isInitial && isCapitalNext && STARTERS.has(nextWord);
  }
  if (!isInitial && !NUMBER.test(stem)) return true;
  if (/^(\p{Ll}|[;:,.!?]$)/u.test(next)) return false;
  // After an initial, any but a common word is taken for a name.
  return !(isInitial && isCapitalNext) || commonWords.has(nextWord);
}
