export type { Description, Verifier } from "../../shared/schemas/description.ts";
export type { EndpointInfo, JudgeScorer, RemoteScorer, RubricScorer } from "../../shared/schemas/endpoint-scorers.ts";
export type { AddEndpointRequest, Endpoint, EndpointList } from "../../shared/schemas/endpoints.ts";
export type { Completion, Group, Message } from "../../shared/schemas/group.ts";
export type { Inspection, InspectRequest, Sample } from "../../shared/schemas/inspection.ts";
export type { Download, Model, ModelList } from "../../shared/schemas/models.ts";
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
export type { VerifierInfo, VerifierScorer } from "../../shared/schemas/verifiers/table.ts";
export { type CallOptions, type ClientOptions, Rewardline } from "./rewardline.ts";
export { RewardlineError } from "./rewardline-error.ts";
