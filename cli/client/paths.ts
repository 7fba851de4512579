import { RewardlineError } from "./rewardline-error.ts";

/** Nothing, or dots alone, would move the request to another route however it was escaped. */
export function segment(text: string, param: string): string {
  if (!/^\.*$/.test(text)) return encodeURIComponent(text);
  throw new RewardlineError({ code: "invalid_request", message: `${param}: "${text}" names nothing.`, param });
}

/** A route of the caller's own account, or the operator's twin of it for the account with this id. */
export function accountPath(account: string | undefined, route: string): string {
  return account === undefined ? `/v1${route}` : `/v1/accounts/${segment(account, "account")}${route}`;
}

export function withQuery(path: string, query: Record<string, string | number | undefined>): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const text = new URLSearchParams(given.map(([name, value]): [string, string] => [name, `${value}`])).toString();
  return text ? `${path}?${text}` : path;
}
