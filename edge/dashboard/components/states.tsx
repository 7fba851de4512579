import type { ComponentChildren, VNode } from "preact";
import type { Resource } from "../api/hooks.ts";
import { ApiError } from "../api/request.ts";
import { Button } from "./button.tsx";
import { Icon, type IconName } from "./icon.tsx";

export type Tone = "neutral" | "accent" | "good" | "warn" | "bad";

export function Badge({ tone = "neutral", children }: { tone?: Tone; children: ComponentChildren }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

const STATUS_TONES: [Tone, string[]][] = [
  ["good", ["ready", "completed", "found", "active", "loaded"]],
  ["accent", ["uploading", "processing", "queued", "running", "needs_candidates", "needs_verdicts"]],
  ["warn", ["paused", "exhausted", "budget_reached", "suspended"]],
  ["bad", ["failed"]],
];

/** Of a dataset, a batch, an evaluation, a search, a key or an account. */
export function Status({ status }: { status: string }): VNode {
  const [tone] = STATUS_TONES.find(([, statuses]) => statuses.includes(status)) ?? ["neutral"];
  return <span class={`badge status ${tone}`}>{status.replaceAll("_", " ")}</span>;
}

export function Notice({ tone = "accent", children }: { tone?: Tone; children: ComponentChildren }): VNode {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </div>
  );
}

/** Nothing when there are none. */
export function Warnings({ of: warnings }: { of: string[] }): VNode | null {
  if (warnings.length === 0) return null;
  return (
    <Notice tone="warn">
      {warnings.map((warning) => (
        <p key={warning}>{warning}</p>
      ))}
    </Notice>
  );
}

interface ErrorNoticeProps {
  error: { message: string } | null | undefined;
  onRetry?: () => void;
}

/** Nothing when there is no error. */
export function ErrorNotice({ error, onRetry }: ErrorNoticeProps): VNode | null {
  if (!error) return null;
  return (
    <Notice tone="bad">
      <div class="row spread">
        <div>
          <p>{error.message}</p>
          {error instanceof ApiError && error.requestId && <p class="note mono">{error.requestId}</p>}
        </div>
        {onRetry && <Button onClick={onRetry}>Try again</Button>}
      </div>
    </Notice>
  );
}

interface EmptyProps {
  title: string;
  icon?: IconName;
  action?: ComponentChildren;
  children?: ComponentChildren;
}

export function Empty({ title, icon = "inbox", action, children }: EmptyProps): VNode {
  return (
    <div class="empty">
      <Icon name={icon} />
      <p class="empty-title">{title}</p>
      {children && <p class="muted">{children}</p>}
      {action}
    </div>
  );
}

export function Loading(): VNode {
  return (
    <div class="loading" role="status" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}

interface LoadedProps<Data> {
  of: Resource<Data>;
  children: (data: Data) => ComponentChildren;
}

/** Shows what is being loaded: a placeholder, then the data or the error. */
export function Loaded<Data>({ of: { data, error, reload }, children }: LoadedProps<Data>): VNode {
  return (
    <>
      <ErrorNotice error={error} onRetry={reload} />
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}

export function Progress({ label, value, max }: { label: string; value: number; max: number }): VNode {
  return <progress aria-label={label} value={value} max={max || 1} />;
}
