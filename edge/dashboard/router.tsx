import type { AnchorHTMLAttributes, ComponentType, VNode } from "preact";
import { DASHBOARD_PATH } from "../../shared/dashboard.ts";
import { Store, useStore } from "./store.ts";

export interface PageProps {
  /** What stood for `:id` in the route's path. It is letters, digits, _ and -, and so safe in a path of the API. */
  id: string;
  query: URLSearchParams;
}

export interface PageRoute {
  /** Below the dashboard's own, such as `/batches/:id`. */
  path: string;
  page: ComponentType<PageProps>;
}

const address = new Store(location.href);
addEventListener("popstate", () => address.set(location.href));

// Any link within the dashboard, a chart's too, is followed without loading the page again.
addEventListener("click", (event) => {
  const href = (event.target as Element).closest("a")?.getAttribute("href");
  if (!href || event.defaultPrevented || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
  const url = new URL(href, location.href);
  if (!url.href.startsWith(`${location.origin}${DASHBOARD_PATH}/`) || url.hash) return;
  event.preventDefault();
  navigate(url.pathname.slice(DASHBOARD_PATH.length) + url.search);
});

export function useLocation(): { path: string; query: URLSearchParams } {
  const { pathname, searchParams } = new URL(useStore(address));
  return { path: pathname.slice(DASHBOARD_PATH.length).replace(/\/$/, ""), query: searchParams };
}

export function navigate(to: string, { replace = false } = {}): void {
  history[replace ? "replaceState" : "pushState"](null, "", DASHBOARD_PATH + to);
  address.set(location.href);
}

/** Changes part of the page's query, so that a reload or a copied link shows the same. */
export function setQuery(changes: Record<string, string | number | undefined>): void {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined) url.searchParams.delete(name);
    else url.searchParams.set(name, `${value}`);
  }
  navigate(url.pathname.slice(DASHBOARD_PATH.length) + url.search, { replace: true });
}

/** The first route that fits. */
export function match(routes: PageRoute[], path: string): (PageRoute & { id: string }) | undefined {
  for (const route of routes) {
    const found = new RegExp(`^${route.path.replace(":id", "([\\w-]+)")}$`).exec(path);
    if (found) return { ...route, id: found[1] ?? "" };
  }
  return undefined;
}

type LinkProps = { to: string } & Pick<AnchorHTMLAttributes<HTMLAnchorElement>, "children" | "class" | "aria-current">;

export function Link({ to, ...rest }: LinkProps): VNode {
  return <a {...rest} href={DASHBOARD_PATH + to} />;
}
