import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { Link } from "../router.tsx";
import { Icon } from "./icon.tsx";

interface PageProps {
  title: string;
  description?: ComponentChildren;
  /** Beside the title, such as a status. */
  badge?: ComponentChildren;
  actions?: ComponentChildren;
  back?: { to: string; label: string };
  children?: ComponentChildren;
}

export function Page({ title, description, badge, actions, back, children }: PageProps): VNode {
  useEffect(() => {
    document.title = `${title} · Rewardline`;
  }, [title]);
  return (
    <div class="page">
      <header class="page-header">
        <div class="page-heading">
          {back && (
            <Link class="page-back" to={back.to}>
              <Icon name="back" />
              {back.label}
            </Link>
          )}
          <div class="row">
            <h1>{title}</h1>
            {badge}
          </div>
          {description && <p class="muted">{description}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

interface CardProps {
  title?: string;
  description?: ComponentChildren;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

/** A table that is a card's own child reaches its edges. */
export function Card({ title, description, actions, children }: CardProps): VNode {
  return (
    <section class="card" aria-label={title}>
      {title && (
        <header class="card-header">
          <div>
            <h2>{title}</h2>
            {description && <p class="muted">{description}</p>}
          </div>
          {actions && <div class="row">{actions}</div>}
        </header>
      )}
      {children}
    </section>
  );
}

export interface Fact {
  label: string;
  value: ComponentChildren;
  note?: ComponentChildren;
}

function Definitions({ kind, items }: { kind: string; items: Fact[] }): VNode {
  const shown = items.filter(({ value }) => value != null && value !== false);
  return (
    <dl class={kind}>
      {shown.map(({ label, value, note }) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
          {note && <dd class="note">{note}</dd>}
        </div>
      ))}
    </dl>
  );
}

/** A row of headline figures. Those with no value are left out. */
export function Stats({ items }: { items: Fact[] }): VNode {
  return <Definitions kind="stats" items={items} />;
}

/** Labelled details, in small type. Those with no value are left out. */
export function Facts({ items }: { items: Fact[] }): VNode {
  return <Definitions kind="facts" items={items} />;
}

const TIME_FORMAT = new Intl.DateTimeFormat("en-US", { dateStyle: "medium", timeStyle: "short" });

export function Time({ at }: { at: string }): VNode {
  return (
    <time dateTime={at} title={at}>
      {TIME_FORMAT.format(new Date(at))}
    </time>
  );
}
