// Ranks and verifies every one of the solver's samples, for `rewardline search replay`.
//
//   node examples/search/record.mjs > examples/recorded.jsonl
import { withPlatform } from "./platform.mjs";
import { PROBLEMS, solverFor } from "./solver.mjs";

const [RANKER, SAMPLES] = ["cross-encoder/ms-marco-MiniLM-L6-v2", 128];

await withPlatform(async (client) => {
  for (const problem of PROBLEMS) {
    const groups = [{ prompt: problem.prompt, reference: problem.answer, completions: solverFor(problem)(SAMPLES) }];
    const resultsOf = async (scorer) => (await client.score({ scorer, groups })).groups[0].results;
    const scores = (await resultsOf(RANKER)).map(({ score }) => Number(score.toFixed(2)));
    const verdicts = (await resultsOf("math")).map(({ passed }) => Number(passed));
    console.log(JSON.stringify({ id: problem.id, scores, verdicts }));
  }
});
