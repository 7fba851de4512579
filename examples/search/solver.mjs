// Stands in for a language model, so that the example needs no endpoint. Like one, it is right only some of the time:
// it may wander off to another problem, which a ranker of relevance can see, or slip, which only the verifier can.

const problem = (id, slips, prompt, working, answer) => ({ id, slips, prompt, working, answer });

/** `slips` is how often a solution that keeps to the problem ends in a wrong number. */
export const PROBLEMS = [
  problem("eggs", 0.1, "A carton holds 12 eggs. How many eggs are in 7 cartons?", "7 cartons of 12 eggs", 84),
  problem("train", 0.3, "A train goes 80 km an hour. How far does it go in 3 hours?", "3 hours by train at 80 km", 240),
  problem("garden", 0.5, "A garden is 14 m by 9 m. What is its area?", "a garden of 14 m by 9 m", 126),
  problem("coat", 0.7, "A coat costs 120. What is its price after 15% off?", "a coat of 120 with 15% off", 102),
  problem("hands", 0.8, "9 people all shake hands. How many handshakes are there?", "9 people who shake hands", 36),
  problem("tank", 0.9, "A tank fills at 18 litres a minute. How long for 414 litres?", "a tank of 414 litres", 23),
];

const WANDERS = 0.6;
const OPENINGS = ["For", "With", "Taking", "Given", "Working through", "In the case of"];

/** Gives a `generate` function for a problem. The same seed gives the same solutions. */
export function solverFor(asked, seed = 1) {
  let state = seed * 7919 + asked.answer;
  const random = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const pick = (items) => items[Math.floor(random() * items.length)];
  function solve() {
    const { working, answer, slips } = random() < WANDERS ? pick(PROBLEMS.filter((other) => other !== asked)) : asked;
    const slip = random() < slips ? pick([-10, -2, -1, 1, 2, 10]) : 0;
    return `${pick(OPENINGS)} ${working}, we get \\boxed{${answer + slip}}.`;
  }
  return (count) => Array.from({ length: count }, solve);
}
