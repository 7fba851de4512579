import { useEffect, useRef, useState } from "preact/hooks";
import { ApiError, get, getLines } from "./request.ts";

export interface Resource<Data> {
  /** Undefined until it has first come. It stays through a reload, and through a reload's failure. */
  data: Data | undefined;
  error: Error | undefined;
  reload(): void;
}

export interface LoadOptions<Data> {
  /** It is loaded again every second while this holds. */
  pollWhile?: (data: Data) => boolean;
}

const POLL_MS = 1000;
const PASSING_CODES = new Set(["unreachable", "worker_unavailable", "overloaded", "internal"]);

/** Loads whenever `name` changes, and nothing while it is undefined. */
export function useLoad<Data>(
  name: string | undefined,
  load: (signal: AbortSignal) => Promise<Data>,
  { pollWhile }: LoadOptions<Data> = {},
): Resource<Data> {
  const [state, setState] = useState<{ name?: string; data?: Data | undefined; error?: Error }>({});
  const [reloads, setReloads] = useState(0);
  useEffect(() => {
    if (name === undefined) return;
    const controller = new AbortController();
    const { signal } = controller;
    let timer: number | undefined;
    let isPolling = false;
    async function turn(): Promise<void> {
      try {
        const data = await load(signal);
        if (signal.aborted) return;
        setState({ name, data });
        isPolling = pollWhile?.(data) ?? false;
      } catch (error) {
        if (signal.aborted) return;
        setState((last) => ({ name, data: last.name === name ? last.data : undefined, error: error as Error }));
        isPolling &&= error instanceof ApiError && PASSING_CODES.has(error.code);
      }
      if (isPolling) timer = setTimeout(turn, POLL_MS);
    }
    void turn();
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [name, reloads]);
  const { data, error } = state.name === name ? state : {};
  return { data, error, reload: () => setReloads((count) => count + 1) };
}

export function useApi<Answer>(path: string | undefined, options?: LoadOptions<Answer>): Resource<Answer> {
  return useLoad(path, (signal) => get<Answer>(path as string, signal), options);
}

export function useLines<Line>(path: string): Resource<Line[]> {
  return useLoad(path, (signal) => getLines<Line>(path, signal));
}

export interface Action<Args extends unknown[]> {
  /** It never rejects, and does nothing while it is already running. */
  run(...args: Args): Promise<void>;
  isBusy: boolean;
  error: Error | undefined;
}

/** Work that the user starts, with what a form needs to show of it. */
export function useAction<Args extends unknown[]>(work: (...args: Args) => unknown): Action<Args> {
  const [{ isBusy, error }, setState] = useState<{ isBusy: boolean; error?: Error }>({ isBusy: false });
  const isRunning = useRef(false);
  async function run(...args: Args): Promise<void> {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    try {
      await work(...args);
      setState({ isBusy: false });
    } catch (failure) {
      // What the user has stopped is no error.
      setState({ isBusy: false, ...((failure as Error).name !== "AbortError" && { error: failure as Error }) });
    } finally {
      isRunning.current = false;
    }
  }
  return { run, isBusy, error };
}

export interface Pages<Page> extends Resource<Page> {
  /** Undefined at that end of the list. */
  newer: (() => void) | undefined;
  older: (() => void) | undefined;
}

/** A list that the API gives a page at a time, by `before` and `next`. */
export function usePages<Page extends { next: number | null }>(path: string, options?: LoadOptions<Page>): Pages<Page> {
  const [cursors, setCursors] = useState<number[]>([]);
  const before = cursors.length > 0 ? `&before=${cursors.at(-1)}` : "";
  const page = useApi<Page>(`${path}?limit=25${before}`, options);
  const next = page.data?.next;
  return {
    ...page,
    newer: cursors.length > 0 ? () => setCursors(cursors.slice(0, -1)) : undefined,
    older: next == null ? undefined : () => setCursors([...cursors, next]),
  };
}
