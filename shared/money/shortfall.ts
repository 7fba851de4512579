import { RequestError } from "../errors.ts";

/** Too little money for a hold. It keeps its amounts apart, since a job's remedy is not a request's. */
export class Shortfall extends RequestError {
  readonly amounts: string;

  constructor(code: "insufficient_credit" | "spending_cap_reached", amounts: string, remedy: string) {
    super(code, `${amounts} ${remedy}`);
    this.amounts = amounts;
  }
}
