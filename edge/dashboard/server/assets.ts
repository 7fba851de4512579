import { Hono } from "hono";
import { html } from "hono/html";
import { DASHBOARD_PATH } from "../../../shared/dashboard.ts";
import type { Env } from "../../env.ts";

/** Put here by scripts/build-dashboard.ts. `version` is a hash of the files. */
declare const DASHBOARD: { version: string; files: Record<string, { type: string; text: string }> };

const ASSETS_PATH = `${DASHBOARD_PATH}/assets`;

const POLICY = [
  "default-src 'none'",
  ...["script-src", "style-src", "img-src", "connect-src"].map((directive) => `${directive} 'self'`),
  ...["base-uri", "form-action", "frame-ancestors", "trusted-types"].map((directive) => `${directive} 'none'`),
  // With no policy allowed either, the browser refuses every way of turning a string into markup.
  "require-trusted-types-for 'script'",
].join("; ");

const HEADERS = {
  "content-security-policy": POLICY,
  "cross-origin-opener-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};

function page(assets: string): ReturnType<typeof html> {
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Rewardline</title>
<link rel="icon" href="${assets}/icon.svg">
<link rel="stylesheet" href="${assets}/main.css">
<script type="module" src="${assets}/main.js"></script>
</head>
<body><noscript>The dashboard needs JavaScript. The API's reference is at <a href="/docs">/docs</a>.</noscript></body>
</html>`;
}

/** The dashboard's files. They hold nobody's data, and so take no key. */
export const dashboardAssets = new Hono<{ Bindings: Env }>()
  .get(`${ASSETS_PATH}/:version/:name`, (c) => {
    const { version, name } = c.req.param();
    const file = version === DASHBOARD.version && Object.hasOwn(DASHBOARD.files, name) && DASHBOARD.files[name];
    if (!file) return c.notFound();
    const headers = { ...HEADERS, "content-type": file.type, "cache-control": "public, max-age=31536000, immutable" };
    return c.body(file.text, 200, headers);
  })
  .get(`${DASHBOARD_PATH}/*`, (c) =>
    c.html(page(`${ASSETS_PATH}/${DASHBOARD.version}`), 200, { ...HEADERS, "cache-control": "no-store" }),
  );
