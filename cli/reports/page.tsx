import { createHash } from "node:crypto";
import type { ComponentChildren } from "preact";
import { renderToString } from "preact-render-to-string";
import { VIEW_STYLES } from "../../shared/views/styles/index.ts";

const STYLES = `${VIEW_STYLES}
* { box-sizing: border-box; }
body { max-width: 1120px; margin: 0 auto; padding: 32px 16px 64px; background: var(--bg); color: var(--text); font: 14px/1.5 var(--font); }
body > header { margin-bottom: 20px; overflow-wrap: anywhere; }
body > header p { margin: 0; color: var(--muted); }
h1 { margin: 0; font-size: 24px; font-weight: 650; letter-spacing: -0.01em; }
a { color: var(--accent); }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
`;

const POLICY = `default-src 'none'; style-src 'sha256-${createHash("sha256").update(STYLES).digest("base64")}'; base-uri 'none'; form-action 'none'`;

/** A whole HTML file. Its policy lets it run no script and load nothing. */
export function reportPage(
  { title, subtitle }: { title: string; subtitle?: string },
  content: ComponentChildren,
): string {
  const page = (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content={POLICY} />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`${title} · Rewardline`}</title>
        <style dangerouslySetInnerHTML={{ __html: STYLES }} />
      </head>
      <body>
        <header>
          <h1>{title}</h1>
          {subtitle && <p>{subtitle}</p>}
        </header>
        <main class="report">{content}</main>
      </body>
    </html>
  );
  return `<!doctype html>\n${renderToString(page)}\n`;
}
