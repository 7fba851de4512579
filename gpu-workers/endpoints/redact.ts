import { literally } from "../../shared/patterns.ts";

const MARK = "[secret]";

/** Takes a secret out of a text, also where JSON or a URL has escaped it. */
export function redact(text: string, secret: string | undefined): string {
  if (!secret) return text;
  const core = secret.replace(/^whsec_/, "");
  const spellings = [secret, core].flatMap((plain) => {
    const inJson = JSON.stringify(plain).slice(1, -1);
    return [inJson.replaceAll("/", "\\/"), inJson, encodeURIComponent(plain), plain];
  });
  const pattern = spellings.map(literally).join("|");
  return text.replace(new RegExp(pattern, "g"), MARK);
}

/** The same for every string and key of a JSON value. */
export function redactWithin(value: unknown, secret: string | undefined): unknown {
  if (typeof value === "string") return redact(value, secret).toWellFormed();
  if (typeof value === "number") return redact(`${value}`, secret) === MARK ? MARK : value;
  if (Array.isArray(value)) return value.map((item) => redactWithin(item, secret));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map((entry) => redactWithin(entry, secret) as [string, unknown]));
}
