import { RequestError } from "../../shared/errors.ts";
import type { OpenBucket } from "../../shared/schemas/buckets.ts";
import { RefusedAddress } from "../endpoints/addresses.ts";
import { redact } from "../endpoints/redact.ts";
import { OversizedAnswer, Unanswered } from "./transport.ts";

export type Action = "read" | "list" | "write";

interface StoreError {
  Code?: unknown;
  Region?: unknown;
  $metadata?: { httpStatusCode?: number };
  $response?: { headers: Record<string, unknown> };
}

const ADD_AGAIN = 'with "rewardline buckets add"';
const NOT_S3 = "its endpoint did not answer as an S3 store does. Check the endpoint";
const CHANGED = "the object changed while it was being read. Try again once it is written";
const WRONG_SECRET = `the secret access key is wrong. Store the right one ${ADD_AGAIN}`;
const WRONG_TOKEN = `the session token is wrong or has expired. Store a new one ${ADD_AGAIN}`;

const CAUSES = new Map([
  ["InvalidAccessKeyId", `the store does not know the access key id. Store the right one ${ADD_AGAIN}`],
  ["SignatureDoesNotMatch", WRONG_SECRET],
  ["ExpiredToken", WRONG_TOKEN],
  ["InvalidToken", WRONG_TOKEN],
  ["NoSuchBucket", "there is no such bucket. Check its name and its endpoint"],
  ["NoSuchKey", "there is no such object. Check the key"],
  ["InvalidObjectState", "the object is archived. Restore it first"],
  ["RequestTimeTooSkewed", "the worker's clock is too far from the store's. Set it"],
]);
const REGION_CODES = ["PermanentRedirect", "AuthorizationHeaderMalformed", "InvalidRegionName", "InvalidRegion"];
/** An upload is also gone when the answer to its completion was lost. */
const PASSING_CODES = ["RequestTimeout", "SlowDown", "InternalError", "OperationAborted", "NoSuchUpload"];
const PERMISSIONS = {
  read: "s3:GetObject",
  list: "s3:ListBucket, without which a mistyped key gets this answer too",
  write: "s3:PutObject",
};

/** What went wrong with one place in a bucket. The store's own text is never repeated, since it can quote a token. */
export class Failures {
  readonly #bucket: OpenBucket;
  readonly #action: Action;
  readonly #opening: string;

  constructor(bucket: OpenBucket, action: Action, key: string) {
    this.#bucket = bucket;
    this.#action = action;
    this.#opening = `Could not ${action} s3://${bucket.name}/${key}`;
  }

  refused(cause: string): RequestError {
    return new RequestError("bucket_refused", `${this.#opening}: ${cause}.`);
  }

  changed(): RequestError {
    return this.refused(CHANGED);
  }

  notS3(): RequestError {
    return this.refused(NOT_S3);
  }

  from(error: unknown): unknown {
    if (error instanceof RefusedAddress) {
      const remedy = 'The operator can allow it with "rewardline serve --allow-private-endpoints"';
      return this.refused(`its endpoint is at a private address. ${remedy}`);
    }
    if (error instanceof OversizedAnswer) return this.notS3();
    if (error instanceof Unanswered) return this.#unanswered(error.reason);
    const status = statusOf(error);
    return status === undefined ? error : this.#answered(status, error as StoreError);
  }

  #unanswered(reason: string): RequestError {
    if (reason === "ENOTFOUND") return this.refused("its host does not exist. Check the endpoint and the region");
    if (/CERT|SSL|TLS|UNABLE_TO_VERIFY/.test(reason)) {
      return this.refused(`no secure connection was made (${reason}). Check the endpoint and NODE_EXTRA_CA_CERTS`);
    }
    return this.#unavailable(`the store gave no whole answer (${reason})`);
  }

  #answered(status: number, { Code, Region, $response }: StoreError): RequestError {
    const code = this.#word(Code) ?? "";
    const said = `the store answered ${status}${code && ` ${code}`}`;
    const isPassing = (status >= 500 && status !== 501) || status === 408 || status === 429;
    if (isPassing || PASSING_CODES.includes(code)) return this.#unavailable(said);
    const known = CAUSES.get(code);
    if (known) return this.refused(known);
    const region = this.#word($response?.headers["x-amz-bucket-region"] ?? Region);
    if (region && region !== this.#bucket.region) {
      return this.refused(`the bucket is in the region ${region}, not ${this.#bucket.region}. Set it ${ADD_AGAIN}`);
    }
    if (REGION_CODES.includes(code)) return this.refused(`${said}. Check the region, ${this.#bucket.region}`);
    if (status === 412) return this.changed();
    if (status === 401 || status === 403) {
      return this.refused(`${said}. Check the credentials, and that they allow ${PERMISSIONS[this.#action]}`);
    }
    if (status >= 300 && status < 400) return this.refused(`${said}, and no redirect is followed. Check the endpoint`);
    return code ? this.refused(said) : this.notS3();
  }

  #unavailable(cause: string): RequestError {
    return new RequestError("bucket_unavailable", `${this.#opening}: ${cause}. Check the endpoint, or try again.`);
  }

  #word(value: unknown): string | undefined {
    if (typeof value !== "string" || !/^[\w.-]{1,64}$/.test(value)) return undefined;
    return redact(redact(value, this.#bucket.secret_access_key), this.#bucket.session_token);
  }
}

export function statusOf(error: unknown): number | undefined {
  return (error as StoreError | undefined)?.$metadata?.httpStatusCode;
}
