import { OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import { z } from "zod";
import manifest from "../../package.json" with { type: "json" };
import { REQUEST_ERRORS, type RequestErrorCode } from "../../shared/errors.ts";
import { errorResponseSchema } from "../../shared/schemas/error.ts";
import { scopesOf } from "../auth/authorize.ts";
import { type AccountRoute, NAMED_ACCOUNT, type Route } from "../routes/route.ts";
import { ROUTES } from "../routes/table.ts";

export type OpenApiDocument = ReturnType<OpenAPIHono["getOpenAPI31Document"]>;

const ACCESS_ERRORS: RequestErrorCode[] = ["unauthorized", "forbidden"];
const BODY_ERRORS: RequestErrorCode[] = [
  "invalid_json",
  "invalid_request",
  "limit_exceeded",
  "overloaded",
  "idempotency_conflict",
];

function errorsOf(route: Route): Set<RequestErrorCode> {
  if (route.access === "anyone") return new Set(route.errors);
  const isAccounts = route.access === "account";
  return new Set<RequestErrorCode>([
    ...ACCESS_ERRORS,
    ...(isAccounts && route.method === "post" ? (["account_suspended"] as const) : []),
    ...(isAccounts && !route.isForTrainers ? (["rate_limited"] as const) : []),
    ...(route.path.startsWith(NAMED_ACCOUNT) ? (["not_found"] as const) : []),
    ...(route.body ? BODY_ERRORS : []),
    ...route.errors,
  ]);
}

/** Who may call a route, in words. */
function accessOf(route: Route): string {
  if (route.access === "anyone") return "It needs no key.";
  if (route.access === "operator") return "It needs the operator's own key.";
  const scopes = scopesOf(route).map((scope) => `\`${scope}\``);
  return `It needs a key whose scope is ${scopes.join(" or ")}.`;
}

function bodyOf({ body, example, isBodyOptional, receive }: AccountRoute): NonNullable<RouteConfig["request"]>["body"] {
  if (receive) return { required: true, content: { "application/octet-stream": { schema: z.string() } } };
  return body && { required: !isBodyOptional, content: { "application/json": { schema: body, example } } };
}

function responsesOf(route: Route): RouteConfig["responses"] {
  const mediaType = route.mediaType ?? (route.answer instanceof z.ZodString ? "text/plain" : "application/json");
  const responses: Record<number, { description: string; content: object }> = {
    200: { description: "Done.", content: { [mediaType]: { schema: route.answer } } },
  };
  for (const code of errorsOf(route)) {
    const { status, meaning } = REQUEST_ERRORS[code];
    responses[status] = {
      description: `${responses[status]?.description ?? ""} \`${code}\`: ${meaning}`.trim(),
      content: { "application/json": { schema: errorResponseSchema } },
    };
  }
  return responses as RouteConfig["responses"];
}

export function openApiDocument(): OpenApiDocument {
  const app = new OpenAPIHono();
  app.openAPIRegistry.registerComponent("securitySchemes", "key", { type: "http", scheme: "bearer" });
  for (const route of ROUTES) {
    const { method, path, summary } = route;
    const description = `${route.description} ${accessOf(route)}`;
    const names = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => [name, z.string()]);
    app.openAPIRegistry.registerPath({
      ...{ method, path, summary, description, operationId: route.operation },
      security: route.access === "anyone" ? [] : [{ key: [] }],
      request: {
        params: z.object(Object.fromEntries(names)),
        query: route.query,
        ...(route.access !== "anyone" && { body: bodyOf(route) }),
      },
      responses: responsesOf(route),
    });
  }
  const description =
    "Scores language-model outputs. Send a key as `Authorization: Bearer KEY`. " +
    "Unknown fields are refused, except inside messages and `metadata`. An optional field that is null is absent.";
  return app.getOpenAPI31Document({
    openapi: "3.1.0",
    info: { title: "Rewardline", version: manifest.version, description },
  });
}
