type Fields = Record<string, string | number | undefined>;

/** Writes a line of JSON to standard error. No field may hold a customer's text. */
export function logEvent(level: "info" | "warning" | "error", event: string, fields: Fields = {}): void {
  console.error(JSON.stringify({ time: new Date().toISOString(), level, event, ...fields }));
}

/** An unexpected error's message may quote its input, so only its kind and its place are logged. */
export function traceOf(error: unknown): Fields {
  if (!(error instanceof Error)) return { error: typeof error };
  const [stack = "", message] = [error.stack, error.message];
  const start = stack.indexOf(message);
  const lines = start < 0 ? [] : stack.slice(start + message.length).split("\n");
  const code = "code" in error && typeof error.code === "string" ? error.code : databaseCodeOf(error);
  return { error: error.name, code, stack: lines.slice(1).join("\n") };
}

/** D1 gives its code, such as SQLITE_FULL, only in a message. Drizzle wraps that in one that quotes the parameters. */
function databaseCodeOf({ message, cause }: Error): string | undefined {
  const code = /^D1_.*\b(SQLITE_[A-Z_]+)\)?$/s.exec(message)?.[1];
  return code ?? (cause instanceof Error ? databaseCodeOf(cause) : undefined);
}

/** A call's id starts with that of its request or job. */
export const requestIdOf = (callId: string): string => callId.replace(/\/.*/s, "");
