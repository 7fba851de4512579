import { Hono } from "hono";
import { DASHBOARD_PATH, SIGN_IN_PATH } from "../shared/dashboard.ts";
import { RequestError } from "../shared/errors.ts";
import { Timeouts } from "../shared/timeouts.ts";
import { forwardToAccount, idempotencyKeyOf } from "./account/forward.ts";
import { authenticate, keyOf } from "./auth/authenticate.ts";
import { redeemCode } from "./auth/sign-in.ts";
import { dashboardAssets } from "./dashboard/server/assets.ts";
import { type Env, OPERATOR } from "./env.ts";
import { discardBody } from "./http/discard-body.ts";
import { errorResponse } from "./http/error-response.ts";
import { endingInError, ROWS_HEADER } from "./http/json-lines.ts";
import { BLOB_PATH, serveBlob } from "./jobs/blob-passes.ts";
import type { JobMessage } from "./jobs/job-runner.ts";
import { openApiDocument } from "./reference/openapi.ts";
import { referencePage } from "./reference/page.ts";
import { NAMED_ACCOUNT, type Route } from "./routes/route.ts";
import { ROUTES } from "./routes/table.ts";

export { Account } from "./account/account.ts";

const app = new Hono<{ Bindings: Env; Variables: { requestId: string } }>();

app.use(async (c, next) => {
  c.set("requestId", `req_${crypto.randomUUID().replaceAll("-", "")}`);
  await next();
  if (!c.res.ok) await discardBody(c.req.raw, new Timeouts());
  // Setting a header copies the answer, so an account's object sets this one itself.
  if (!c.res.headers.has("x-request-id")) c.header("x-request-id", c.var.requestId);
});

const honoPath = ({ path }: Route): string => path.replace(/\{(\w+)\}/g, ":$1");

for (const route of ROUTES) {
  app.on(route.method, honoPath(route), async (c) => {
    const requestId = c.get("requestId");
    if (route.access === "anyone") {
      const answer = await route.atEdge(c.req.raw, c.env, requestId);
      return answer instanceof Response ? answer : Response.json(answer);
    }
    const identity = await authenticate(keyOf(c.req.raw, route.isForTrainers), c.env);
    const { key, ...query } = c.req.query();
    const { id, ...named } = c.req.param() as Record<string, string>;
    const forwarded = {
      caller: { requestId, ...identity },
      // Any other key goes to its own account, which refuses it.
      account: route.path.startsWith(NAMED_ACCOUNT) && identity.keyId === OPERATOR ? (id as string) : identity.account,
      operation: route.operation,
      inUrl: { ...query, ...named },
      origin: c.req.url.slice(0, c.req.url.indexOf("/", "https://".length)),
      idempotencyKey: idempotencyKeyOf(c.req.raw),
    };
    const answer = await forwardToAccount(c.req.raw, forwarded, c.env, (work) => c.executionCtx.waitUntil(work));
    return route.mediaType && answer.headers.has(ROWS_HEADER) ? endingInError(answer, requestId) : answer;
  });
}

app.on(["GET", "PUT"], `${BLOB_PATH}/:object/:name{.+}`, (c) =>
  serveBlob(c.req.raw, c.req.param("object"), c.req.param("name"), c.env),
);
app.get("/openapi.json", (c) => c.json(openApiDocument()));
app.get("/docs", (c) => c.html(referencePage(openApiDocument())));
app.post(SIGN_IN_PATH, async (c) => c.json(await redeemCode(keyOf(c.req.raw), c.env)));
app.route("/", dashboardAssets);
// A browser asks for this on a page that names no icon, such as the one that a payer lands on.
app.get("/favicon.ico", (c) => c.body(null, 204));
app.get("/", (c) => c.redirect(DASHBOARD_PATH));

app.notFound((c) => {
  const matching = ROUTES.filter(({ path }) => new RegExp(`^${path.replace(/\{\w+\}/g, "[^/]+")}$`).test(c.req.path));
  const allowed = matching.map(({ method }) => method.toUpperCase()).join(", ");
  if (!allowed)
    return errorResponse(new RequestError("not_found", "There is no such route. See /docs."), c.var.requestId);
  const response = errorResponse(
    new RequestError("method_not_allowed", `This route takes ${allowed}.`),
    c.var.requestId,
  );
  response.headers.set("allow", allowed);
  return response;
});
app.onError((error, c) => errorResponse(error, c.var.requestId));

export default {
  fetch: app.fetch,
  /** A wake that fails is not tried again from here, since the account's alarm does that. */
  async queue({ messages }, { ACCOUNTS }) {
    const wake = ({ account, job }: JobMessage): Promise<void> =>
      ACCOUNTS.get(ACCOUNTS.idFromName(account)).wake(account, job);
    await Promise.allSettled(messages.map(({ body }) => wake(body)));
  },
} satisfies ExportedHandler<Env, JobMessage>;
