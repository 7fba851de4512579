import { refuseDeadKey, refuseSuspended } from "../auth/authorize.ts";
import type { Grant } from "../auth/key-records.ts";
import { randomId } from "../db/ids.ts";
import { Transaction } from "../ledger/transaction.ts";
import type { AccountContext, AccountParts } from "./context.ts";

/** Lets a job score as a request with its key would. Its caller closes the transaction. */
export async function jobContext(
  parts: AccountParts,
  keyId: string,
  jobId: string,
  controller: AbortController,
  own: Pick<AccountContext, "job" | "bodyBytes" | "modelPins">,
): Promise<AccountContext> {
  async function authorize(): Promise<Grant> {
    const [grant, account] = await Promise.all([parts.keys.grantOf(keyId), parts.record.get()]);
    refuseDeadKey(grant);
    refuseSuspended(account);
    return grant;
  }
  return {
    ...{ ...parts, ...own, grant: await authorize(), authorize, signal: controller.signal },
    caller: { requestId: randomId(`${jobId}/step`, 6), account: parts.account, keyId },
    transaction: new Transaction(parts.ledger, controller),
    ...{ inUrl: {}, origin: "", claim: undefined },
  };
}
