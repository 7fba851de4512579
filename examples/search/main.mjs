// The whole loop: your own function generates, a model ranks, and the `math` verifier has the last word.
//
//   npm run example:search [-- RANKER]
import { withPlatform } from "./platform.mjs";
import { PROBLEMS, solverFor } from "./solver.mjs";

const ranker = process.argv[2] ?? "cross-encoder/ms-marco-MiniLM-L6-v2";

/** Prints each verdict, with the candidate that the ranker put forward. */
function tracer() {
  const draws = [];
  return (event) => {
    if (event.type === "draw") return draws.push(event);
    const { score, completion } = draws[event.index];
    const verdict = event.passed === null ? "error" : event.passed ? "PASS" : "fail";
    console.log(`  ${verdict}  #${event.index} of ${draws.length}, ranked ${score?.toFixed(2)}: ${completion}`);
  };
}

await withPlatform(async (client) => {
  console.log(`Ranking with ${ranker}, which is downloaded on first use.`);
  for (const problem of PROBLEMS) {
    console.log(`\n${problem.prompt}`);
    const { status, best, drawn, verified, cost, error } = await client.searches.run(
      {
        prompt: problem.prompt,
        reference: problem.answer,
        ranker,
        verifier: "math",
        // As if a verification took ten times as long as a draw.
        costs: { draw: 1, verify: 10 },
        budget: { max_cost: 200 },
      },
      // Call your own model here: it is given a count, and returns that many completions.
      { generate: solverFor(problem), onEvent: tracer() },
    );
    if (error) throw new Error(error.message);
    const answer = best.passed ? best.completion : "no verified answer";
    console.log(`${status} after ${drawn} drawn and ${verified} verified, for ${cost}: ${answer}`);
  }
});
