export const MIB = 2 ** 20;

export const LIMITS = {
  requestBytes: 16 * MIB,
  requestCompletions: 8192,
  jsonDepth: 64,
  jsonValues: 500_000,
  components: 32,
  recipeLevels: 4,
  /** Operations of formulas, and items of the lists that they work on, in one request. */
  formulaSteps: 30_000_000,
  scorerParts: 256,
  savedScorerCharacters: 2 ** 18,
  /** These four are for each account. */
  liveKeys: 1000,
  allKeys: 20_000,
  endpoints: 1000,
  savedCharacters: 16 * MIB,
  idempotencyKeyCharacters: 255,
  usageRows: 50_000,
  steps: 4096,
  /** Where each is rendered with all those before it. */
  assistantTurns: 256,
  rowBytes: 8 * MIB,
  datasetBytes: 10_240 * MIB,
  /** An upload is one file, and so is each append and each imported object. */
  datasetFiles: 50_000,
  reportedProblems: 10,
  batchCompletions: 50_000_000,
  /** Completions, times the scorers that are measured, times one more than an audit's probes. */
  evaluationScores: 1_000_000,
  subsets: 500,
  searchedDatasetBytes: 512 * MIB,
  /** These seven are for each account. The operator's has no limit on bytes. */
  storedBytes: 102_400 * MIB,
  datasets: 10_000,
  batches: 10_000,
  unendedBatches: 100,
  buckets: 1000,
  searches: 100_000,
  runningSearchesOfManyPrompts: 4,
} as const;

export function formatBytes(bytes: number): string {
  return `${Math.ceil(bytes / MIB).toLocaleString("en-US")} MiB`;
}

export function formatCount(count: number): string {
  return count.toLocaleString("en-US");
}
