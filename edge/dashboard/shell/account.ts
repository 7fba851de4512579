import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Account } from "../../../shared/schemas/accounts.ts";

export interface SignedIn extends Account {
  /** The operator's calls are counted, and not charged. */
  isOperator: boolean;
}

export const AccountContext = createContext<SignedIn | undefined>(undefined);

/** Pages are rendered only once the account is known. */
export function useAccount(): SignedIn {
  return useContext(AccountContext) as SignedIn;
}
