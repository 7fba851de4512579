import { RequestError } from "../../shared/errors.ts";
import { formatCount } from "../../shared/limits.ts";
import type { Hold } from "../../shared/money/book.ts";
import { countsOf, noUse } from "../../shared/money/pricing.ts";
import type { LedgerEntry, Transfer } from "../../shared/schemas/ledger.ts";
import { OPERATOR } from "../env.ts";
import { AlreadyWritten, type Ledger } from "./ledger.ts";
import type { LedgerStore } from "./ledger-store.ts";

export interface Order extends Transfer {
  kind: "credit" | "debit";
  requestId: string;
}

/** Adds credit, or takes it back. An order whose reference is in the ledger gets that entry, and makes no other. */
export async function transfer(
  { kind, amount_micros: micros, reference = null, note = null, requestId }: Order,
  { ledger, entries }: { ledger: Ledger; entries: LedgerStore },
  signal: AbortSignal,
): Promise<LedgerEntry> {
  const amount_micros = kind === "credit" ? micros : -micros;
  async function earlier(): Promise<LedgerEntry | undefined> {
    const entry = reference === null ? undefined : await entries.byReference(reference);
    if (!entry || entry.amount_micros === amount_micros) return entry;
    const message = `reference: it is that of a ${entry.kind} of ${formatCount(Math.abs(entry.amount_micros))}. Give another.`;
    throw new RequestError("idempotency_conflict", message, "reference");
  }
  const found = await earlier();
  if (found) return found;

  const unused = { key_id: null, scorer: null, completions: 0, ...countsOf(noUse()) };
  const posting = { kind, amount_micros, request_id: requestId, reference, note, ...unused };
  let hold: Hold | undefined;
  try {
    const ask = { spender: { id: OPERATOR, cap_micros: null }, mostMicros: micros, leastMicros: micros, onExpiry() {} };
    if (kind === "debit") hold = await ledger.hold(ask, signal);
    return (await ledger.commit({ posting, hold })) as LedgerEntry;
  } catch (error) {
    const isShort = error instanceof RequestError && error.code === "insufficient_credit";
    // A twin of this order may have been entered meanwhile.
    const twin = (isShort || error instanceof AlreadyWritten) && (await earlier());
    if (twin) return twin;
    if (!isShort) throw error;
    throw new RequestError(error.code, "amount_micros: the account has less. Take back less.", "amount_micros");
  }
}
