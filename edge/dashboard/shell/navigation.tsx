import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { signOut } from "../api/session.ts";
import { Button } from "../components/button.tsx";
import { Icon, type IconName } from "../components/icon.tsx";
import { Link, navigate, useLocation } from "../router.tsx";
import { useStore } from "../store.ts";
import type { SignedIn } from "./account.ts";
import { theme } from "./theme.ts";

/** A page's name is also its path and its icon. */
const SECTIONS: { title: string; pages: IconName[]; isOperators?: true }[] = [
  { title: "Score", pages: ["playground", "datasets", "batches", "evaluations", "searches"] },
  { title: "Account", pages: ["usage", "keys", "prices"] },
  { title: "Operator", pages: ["accounts", "models"], isOperators: true },
];

function leave(): void {
  signOut();
  // Whoever signs in next may not be able to see this page.
  navigate("");
}

export function Brand(): VNode {
  return (
    <span class="brand">
      <Icon name="line" />
      Rewardline
    </span>
  );
}

export function Navigation({ account }: { account: SignedIn | undefined }): VNode {
  const { path } = useLocation();
  const scheme = useStore(theme);
  const [isOpen, setOpen] = useState(false);
  useEffect(() => setOpen(false), [path]);
  const current = path.split("/")[1] ?? "playground";
  return (
    <aside class={isOpen ? "sidebar open" : "sidebar"}>
      <div class="row spread">
        <Brand />
        <button
          type="button"
          class="button quiet menu"
          aria-label="Menu"
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
        >
          <Icon name={isOpen ? "close" : "menu"} />
        </button>
      </div>
      <nav aria-label="Main">
        {SECTIONS.filter(({ isOperators }) => !isOperators || account?.isOperator).map(({ title, pages }) => (
          <div key={title}>
            <p class="caption">{title}</p>
            {pages.map((name) => (
              <Link key={name} to={`/${name}`} aria-current={name === current ? "page" : undefined}>
                <Icon name={name} />
                {name.charAt(0).toUpperCase() + name.slice(1)}
              </Link>
            ))}
          </div>
        ))}
      </nav>
      <footer>
        <div class="row spread">
          <a href="/docs">API reference</a>
          <select aria-label="Theme" value={scheme} onChange={(event) => theme.set(event.currentTarget.value)}>
            <option value="">Auto</option>
            <option value="light">Light</option>
            <option value="dark">Dark</option>
          </select>
        </div>
        <div class="who">
          <span title={account?.name}>{account?.name}</span>
          <Button kind="quiet" onClick={leave}>
            Sign out
          </Button>
        </div>
      </footer>
    </aside>
  );
}
