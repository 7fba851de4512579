import type { ResultLine } from "../../shared/schemas/batches.ts";
import type {
  Evaluation,
  EvaluationList,
  EvaluationRequest,
  EvaluationRow,
  EvaluationRows,
  EvaluationRowsQuery,
  SaveCalibrationRequest,
} from "../../shared/schemas/evaluations.ts";
import type { SavedScorer } from "../../shared/schemas/saved-scorers.ts";
import type { CallOptions } from "./call-options.ts";
import { JobsClient, type ResultsOptions } from "./jobs.ts";
import { withQuery } from "./paths.ts";
import type { Transport } from "./transport.ts";

export interface EvaluationResultsOptions extends ResultsOptions {
  /** 0 (default) for `scorer`, and from 1 for those of `compare`. */
  scorer?: number | undefined;
}

export interface EvaluationRowsOptions extends Omit<EvaluationRowsQuery, "limit">, CallOptions {
  /** The most rows. By default all. */
  limit?: number | undefined;
}

const PAGE = 100;

/** Measures and audits scorers. An evaluation is a batch with `metrics`, which it has once it has completed. */
export class EvaluationsClient extends JobsClient<EvaluationRequest, Evaluation, EvaluationList> {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    super(transport, "/v1/evaluations");
    this.#transport = transport;
  }

  /** As a batch's, for one of its scorers. */
  override results(id: string, { scorer, ...options }: EvaluationResultsOptions = {}): AsyncGenerator<ResultLine> {
    return this.resultLines(id, options, { scorer: scorer?.toString() });
  }

  /** The rows behind a figure, in order, with their texts and every scorer's results. */
  async *rows(
    id: string,
    { from = 0, limit = Infinity, signal, ...filters }: EvaluationRowsOptions = {},
  ): AsyncGenerator<EvaluationRow> {
    for (let next: number | null = from, left = limit; next !== null && left > 0; ) {
      const path = withQuery(this.pathOf(id, "/rows"), { ...filters, from: next, limit: Math.min(left, PAGE) });
      const page: EvaluationRows = await this.#transport.send(path, undefined, signal);
      yield* page.rows;
      next = page.next;
      left -= page.rows.length;
    }
  }

  /** Saves the fit of a `labels` evaluation as a scorer, whose score is the chance that a completion is right. */
  async saveCalibration(
    id: string,
    request: SaveCalibrationRequest,
    { signal }: CallOptions = {},
  ): Promise<SavedScorer> {
    return this.#transport.send(this.pathOf(id, "/calibration"), JSON.stringify(request), signal);
  }
}
