import type { Env } from "../env.ts";

export class EndpointRecords {
  readonly env: Env;
  readonly account: string;

  constructor(env: Env, account: string) {
    this.env = env;
    this.account = account;
  }
}
