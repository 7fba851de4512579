/** The profiles treat punctuation as a space, and hold one character for each of these large sets. */
const FOLDS: [RegExp, string][] = [
  [/[\0-@[-`{-\u007f\u00a0«°»\u2000-\u206f]/g, " "],
  [/\u0219/g, "\u015f"],
  [/\u021b/g, "\u0163"],
  [/\u06cc/g, "\u064a"],
  [/[\u1ea0-\u1eff]/g, "\u1ec3"],
  [/[\u3040-\u309f]/g, "あ"],
  [/[\u30a0-\u30ff]/g, "ア"],
  [/[\u4e00-\u9fff]/g, "一"],
  [/[\uac00-\ud7af]/g, "가"],
];

export function foldAlphabets(text: string): string {
  return FOLDS.reduce((folded, [set, representative]) => folded.replace(set, representative), text);
}
