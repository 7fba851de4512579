import type { Batch, BatchList, BatchRequest } from "../../shared/schemas/batches.ts";
import { JobsClient } from "./jobs.ts";
import type { Transport } from "./transport.ts";

/** Scores datasets in the background. */
export class BatchesClient extends JobsClient<BatchRequest, Batch, BatchList> {
  constructor(transport: Transport) {
    super(transport, "/v1/batches");
  }
}
