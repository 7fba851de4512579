// Tells from the words around a value whether it is put forward as it stands. Each test reads a short stretch.

const REACH = 160;
const MARKUP = /\\(?:text\w*|math\w+|displaystyle|quad|[,;! ([)\]])|[$*_`"{}]/g;
const SUBJECT = "(?:(?:the|our|my|this) )?(?:(?:final|correct|right) )?(?:answer|result|it)";
const NEGATION =
  /(?:\b(?:not|never|cannot|no longer)|n['’]t)(?: (?:be|equal|to|\p{L}+ly|just|even|quite|[a-z] =))*:?$|\b(?:(?:any|every)\w* (?:\p{L}+ )?(?:but|except)|other than|instead of|rather than):?$/iu;
const DISBELIEF =
  /(?:(?:\bnot|n['’]t) (?:\p{L}+ly )?(?:think|believe|say|sure|true|the case)|(?<!\b(?:no|a|without|beyond) )\bdoubt|\b(?:false|unlikely|impossible) that|\bno way)\b(?:(?!\b(?:so|but|thus|hence|therefore)\b)[^,;:.!?\n])*$/iu;
const SUPPOSITION = new RegExp(
  `\\b(?:if|suppos(?:e|ing)|assum(?:e|ing)|whether|unless)(?: that)? (?:${SUBJECT} (?:is|was|were|=)|(?:the|our|my)(?: final| correct)?)$`,
  "i",
);
const OPERATION = `(?:(?:half|(?:third|quarter|fourth|fifth|sixth|eighth|tenth)s?|reciprocal|inverse|negative|negation|\
opposite|log|logarithm|ln|root|square|cube|factorial|sine?|cos|cosine|tan|tangent|double|multiple|factor|divisor|\
power) of|half|twice|thrice|double|triple|sqrt)`;
const CHANGE = new RegExp(`\\b(?:${OPERATION}|than|least|most|negative|minus)$`, "i");
/** Before a box, "25 is the square of" and "there are at most" do lead to the answer. */
const CHANGE_OF_ANSWER = new RegExp(
  `\\b(?:${SUBJECT}(?: is|:)|^) ?(?:(?:the|an?|one|two|square|cube|natural)[ -])*(?:${OPERATION}|negative|minus)$|\\bis (?:negative|minus)$`,
  "i",
);
const REJECTION =
  /^(?: \p{L}+)?(?:[,.]? (?:but )?(?:which|that|this))? (?:is|was|would be)(?: \p{L}+ly)?(?: wrong| incorrect| impossible|(?: not|n['’]t) (?:correct|right|possible|it|the (?:\p{L}+ )?answer))\b/iu;
/** All that may stand between "the answer is" and its value. */
const FILLER = new Set(
  `the a an of to be is equal equals given by as follows about approx approximately around roughly nearly exactly precisely
just only simply clearly obviously indeed definitely certainly actually really still also again now then so thus hence
therefore finally probably likely either between one total in all value number integer fraction decimal expression
equation formula function polynomial point pair triple ordered interval set vector matrix line ratio angle day year
option choice letter usd rs eur`.split(/\s/),
);
const OPENS_CLAUSE = /^(?:\p{Lu}|(?:that|he|she|it|they|we|you|there)\b)/u;

const plain = (text: string): string => text.replace(MARKUP, " ").replace(/\s+/g, " ").trimEnd();
const wordsBefore = (text: string, start: number): string => plain(text.slice(Math.max(0, start - REACH), start));

/** Whether what lies from `start` to `end` is denied, doubted, supposed or only asked about. */
export function isDenied(text: string, start: number, end: number): boolean {
  const [before, after] = [wordsBefore(text, start), plain(text.slice(end, end + REACH))];
  if (NEGATION.test(before) || DISBELIEF.test(before) || SUPPOSITION.test(before) || /^ ?\?/.test(after)) return true;
  // The question may have been which of the choices is wrong.
  return REJECTION.test(after) && !/\b[A-J]\W*$/.test(text.slice(Math.max(start, end - 16), end));
}

/** Whether the words before a value make another of it, as "half of" does. */
export const isChanged = (text: string, start: number): boolean => CHANGE.test(wordsBefore(text, start));

export const isBoxChanged = (text: string, start: number): boolean => CHANGE_OF_ANSWER.test(wordsBefore(text, start));

/** Whether the words between a marker and a value leave the value as the answer. A clause of its own may say anything. */
export function leadsToValue(lead: string): boolean {
  const words = plain(lead).match(/\p{Script=Latin}{2,}/gu) ?? [];
  return OPENS_CLAUSE.test(lead.trim()) || words.every((word) => FILLER.has(word));
}
