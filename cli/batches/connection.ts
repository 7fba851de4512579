import { resolve } from "node:path";
import { type Rewardline, RewardlineError } from "../client/index.ts";
import { withClient } from "../platform/connect.ts";
import { DEFAULT_DATA_FOLDER } from "../platform/data-folder.ts";
import { shellWord } from "../terminal/wording.ts";
import { Journal } from "./journal.ts";

export interface Connection {
  client: Rewardline;
  signal: AbortSignal;
  data: string;
  /** The platform ends with this command, and its work stands still until the data folder is next opened. */
  isEmbedded: boolean;
  /** A command for its user to paste, which reaches the same platform. */
  command(words: string): string;
}

export function withConnection<Done>(
  data: string,
  signal: AbortSignal,
  use: (connection: Connection) => Promise<Done>,
): Promise<Done> {
  const isImplied = process.env.REWARDLINE_URL || resolve(data) === DEFAULT_DATA_FOLDER;
  const command = (words: string): string => `rewardline ${words}${isImplied ? "" : ` --data ${shellWord(data)}`}`;
  return withClient(data, signal, (client, isEmbedded) => use({ client, signal, data, isEmbedded, command }));
}

/** The journal of the key's account, and that account's id. A key that may only score is not told its id. */
export async function openJournal({
  client,
  signal,
  data,
}: Connection): Promise<{ journal: Journal; account?: string }> {
  const account = (await client.accounts.get({ signal }).catch(ifCode("forbidden")))?.id;
  // A local platform's port changes from one start to the next.
  const url = process.env.REWARDLINE_URL?.replace(/\/+$/, "") || null;
  return { journal: await Journal.open(data, [url, account ?? process.env.REWARDLINE_API_KEY]), account };
}

/** For `catch`: these refusals give undefined. */
export function ifCode(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof RewardlineError && codes.includes(error.code)) return undefined;
    throw error;
  };
}
