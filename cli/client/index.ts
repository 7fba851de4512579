export type {
  Account,
  AccountList,
  CreateAccountRequest,
  NewAccount,
  UpdateAccountRequest,
} from "../../shared/schemas/accounts.ts";
export type {
  Batch,
  BatchEstimate,
  BatchList,
  BatchRequest,
  BatchSummary,
  ResultLine,
} from "../../shared/schemas/batches.ts";
export type { AddBucketRequest, Bucket, BucketList } from "../../shared/schemas/buckets.ts";
export type { Appended, Dataset, DatasetList, DatasetRow } from "../../shared/schemas/datasets.ts";
export type { Description, Verifier } from "../../shared/schemas/description.ts";
export type { EndpointInfo, JudgeScorer, RemoteScorer, RubricScorer } from "../../shared/schemas/endpoint-scorers.ts";
export type { AddEndpointRequest, Endpoint, EndpointList } from "../../shared/schemas/endpoints.ts";
export type {
  Comparison,
  Evaluation,
  EvaluationList,
  EvaluationRequest,
  EvaluationRow,
} from "../../shared/schemas/evaluations.ts";
export type { Completion, Group, Message } from "../../shared/schemas/group.ts";
export type { Inspection, InspectRequest, Sample } from "../../shared/schemas/inspection.ts";
export type { CreateKeyRequest, Key, KeyList, NewKey, Scope } from "../../shared/schemas/keys.ts";
export type { Balance, LedgerEntry, LedgerPage, LedgerVerification, Transfer } from "../../shared/schemas/ledger.ts";
export type { ColumnMapping, Mapping } from "../../shared/schemas/mapping.ts";
export type { Figure, Metrics, MetricsOf, Task } from "../../shared/schemas/metrics.ts";
export type { Download, Model, ModelList } from "../../shared/schemas/models.ts";
export type {
  Estimate,
  Offer,
  OfferRequest,
  PriceList,
  Prices,
  SetPricesRequest,
} from "../../shared/schemas/prices.ts";
export type { SavedScorer, SavedScorerList } from "../../shared/schemas/saved-scorers.ts";
export type {
  Advantage,
  GroupResults,
  Result,
  ScoreRequest,
  ScoreResponse,
  Usage,
} from "../../shared/schemas/score.ts";
export type { ModelInfo, ModelScorer, Recipe, Scorer, ScorerInfo, Switch } from "../../shared/schemas/scorer.ts";
export type { Costs, Policy } from "../../shared/schemas/search-policies.ts";
export type {
  AddCandidates,
  AddVerdicts,
  SearchBudget,
  SearchPrompt,
  SearchRequest,
} from "../../shared/schemas/search-requests.ts";
export type { BestCandidate, PromptResult, Search, SearchEvent, SearchList } from "../../shared/schemas/searches.ts";
export type { TopUp, TopUpRequest } from "../../shared/schemas/top-ups.ts";
export type { UsageReport, UsageTotals } from "../../shared/schemas/usage.ts";
export type { VerifierInfo, VerifierScorer } from "../../shared/schemas/verifiers/table.ts";
export type { LedgerOptions, UsageOptions } from "./billing.ts";
export type { AccountOptions, CallOptions, CreateOptions, PageOptions, WaitOptions } from "./call-options.ts";
export type { RowsOptions } from "./datasets.ts";
export type { EvaluationResultsOptions, EvaluationRowsOptions } from "./evaluations.ts";
export type { ResultsOptions } from "./jobs.ts";
export { type ClientOptions, Rewardline } from "./rewardline.ts";
export { type PartialScores, RewardlineError } from "./rewardline-error.ts";
export type { Generate, Verified, Verify } from "./search-functions.ts";
export type { RunOptions } from "./search-loop.ts";
export type { TraceOptions } from "./searches.ts";
export type { UploadOptions, UploadProgress } from "./upload.ts";
