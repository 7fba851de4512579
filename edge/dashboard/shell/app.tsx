import type { VNode } from "preact";
import { useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { messageOf } from "../../../shared/errors.ts";
import type { Account } from "../../../shared/schemas/accounts.ts";
import { useApi } from "../api/hooks.ts";
import { session } from "../api/session.ts";
import { LinkButton } from "../components/button.tsx";
import { Card, Page } from "../components/layout.tsx";
import { Empty, ErrorNotice, Loaded, Notice } from "../components/states.tsx";
import { match, useLocation } from "../router.tsx";
import { OPERATOR_ROUTES, ROUTES } from "../routes.ts";
import { useStore } from "../store.ts";
import { AccountContext, useAccount } from "./account.ts";
import { Navigation } from "./navigation.tsx";
import { SignIn } from "./sign-in.tsx";

function CurrentPage(): VNode {
  const { path, query } = useLocation();
  const { isOperator } = useAccount();
  const [failure, retry] = useErrorBoundary((error) => console.error(error));
  if (failure) return <ErrorNotice error={{ message: `This page failed: ${messageOf(failure)}` }} onRetry={retry} />;
  const route = match(isOperator ? [...ROUTES, ...OPERATOR_ROUTES] : ROUTES, path);
  if (route) return <route.page id={route.id} query={query} />;
  return (
    <Page title="Not found">
      <Card>
        <Empty title="There is no such page" action={<LinkButton to="/playground">Go to the playground</LinkButton>} />
      </Card>
    </Page>
  );
}

function Shell(): VNode {
  const { path } = useLocation();
  const account = useApi<Account>("/v1/account");
  const signedIn = account.data && { ...account.data, isOperator: account.data.id === "operator" };
  const main = useRef<HTMLElement>(null);
  const shownPath = useRef(path);
  // As after a page load, the keyboard and a screen reader start from the top of the new page.
  useLayoutEffect(() => {
    if (shownPath.current === path) return;
    shownPath.current = path;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [path]);
  return (
    <div class="shell">
      <button type="button" class="button skip" onClick={() => main.current?.focus()}>
        Skip to the page
      </button>
      <Navigation account={signedIn} />
      <main ref={main} tabIndex={-1}>
        {signedIn?.suspended && <Notice tone="warn">This account is suspended. Ask the operator.</Notice>}
        <AccountContext.Provider value={signedIn}>
          <Loaded of={account}>{() => <CurrentPage key={path} />}</Loaded>
        </AccountContext.Provider>
      </main>
    </div>
  );
}

export function App(): VNode {
  const { key, notice } = useStore(session);
  return key ? <Shell key={key} /> : <SignIn notice={notice} />;
}
