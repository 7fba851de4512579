// The process that trial.ts starts.
import { messageOf, RequestError } from "../../shared/errors.ts";
import { ModelText } from "./model-text.ts";
import type { Trial } from "./trial.ts";
import { readVocabulary } from "./vocabulary.ts";

const SAMPLE = " It is 12 + 3.\n\n\té 東京 😀\0 ";

async function attempt({ folder, files, description }: Trial): Promise<void> {
  const { tokenizer } = await ModelText.load(await readVocabulary({ folder, files, async fetch() {} }), description);
  for (const texts of [[""], [SAMPLE], [SAMPLE, SAMPLE]]) await tokenizer.encode(texts, true);
}

process.on("message", (trial: Trial) =>
  attempt(trial).then(
    () => process.send?.({}),
    (error: unknown) => {
      const reason = messageOf(error).slice(0, 1000);
      process.send?.({
        refusal: error instanceof RequestError ? reason : `its tokenizer fails on plain text (${reason})`,
      });
    },
  ),
);
process.on("disconnect", () => process.exit());
