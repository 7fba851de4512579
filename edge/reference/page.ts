import { html, raw } from "hono/html";
import { RESULT_ERRORS } from "../../shared/errors.ts";
import type { OpenApiDocument } from "./openapi.ts";

type Html = ReturnType<typeof html>;

// The parts of OpenAPI that our document uses.
interface Schema {
  $ref?: string;
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
  properties?: Record<string, Schema>;
  required?: string[];
}
interface Body {
  description?: string;
  content: Record<string, { schema: Schema; example?: unknown }>;
}
interface Parameter {
  name: string;
  in: string;
  required?: boolean;
  description?: string;
  schema: Schema;
}
interface Operation {
  summary: string;
  description: string;
  security: unknown[];
  parameters?: Parameter[];
  requestBody?: Body;
  responses: Record<string, Body>;
}

const STYLE = `
:root { color-scheme: light dark }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #8886 }
table { border-collapse: collapse; width: 100% }
td, th { text-align: left; vertical-align: top; padding: .3rem .8rem .3rem 0; border-top: 1px solid #8884 }
pre { background: #8882; padding: .8rem; overflow-x: auto }
small { opacity: .7 }`;

function prose(text = ""): Html {
  return html`${text.split("`").map((part, index) => (index % 2 === 1 ? html`<code>${part}</code>` : part))}`;
}

function typeOf(schema: Schema): Html {
  const name = schema.$ref?.split("/").at(-1);
  if (name) return html`<a href="#${name}">${name}</a>`;
  if (schema.allOf?.[0]) return typeOf(schema.allOf[0]);
  if (schema.items) return html`list of (${typeOf(schema.items)})`;
  const choices =
    (schema.anyOf ?? schema.oneOf)?.map(typeOf) ??
    schema.enum?.map((value) => html`<code>${JSON.stringify(value)}</code>`) ??
    [schema.type ?? "any"].flat();
  return html`${choices.map((choice, index) => html`${index > 0 ? " | " : ""}${choice}`)}`;
}

function fieldRows({ properties = {}, required = [] }: Schema, prefix = ""): Html[] {
  return Object.entries(properties).flatMap(([name, field]) => [
    html`<tr><td><code>${prefix}${name}</code> ${required.includes(name) ? "" : html`<small>optional</small>`}</td>
      <td>${typeOf(field)}</td><td>${prose(field.description)}</td></tr>`,
    ...fieldRows(field, `${prefix}${name}.`),
  ]);
}

function queryTable(parameters: Parameter[] = []): Html | undefined {
  const rows = parameters
    .filter((parameter) => parameter.in === "query")
    .flatMap(({ name, required, description, schema }) =>
      fieldRows({ properties: { [name]: { description, ...schema } }, required: required ? [name] : [] }),
    );
  return rows.length > 0 ? html`<p>Query:</p><table>${rows}</table>` : undefined;
}

function operationSection(method: string, path: string, operation: Operation): Html {
  const body = operation.requestBody?.content["application/json"];
  const responses = Object.entries(operation.responses).map(
    ([status, { content, description }]) =>
      html`<tr><td>${status}</td><td>${typeOf(Object.values(content)[0]?.schema ?? {})}</td><td>${prose(description)}</td></tr>`,
  );
  return html`<h3><code>${method.toUpperCase()} ${path}</code></h3>
    <p>${operation.summary}. ${prose(operation.description)}</p>
    ${queryTable(operation.parameters)}
    ${body && html`<p>Body: ${typeOf(body.schema)}</p><pre>${JSON.stringify(body.example, null, 2)}</pre>`}
    <table>${responses}</table>`;
}

/** The document as one page with no scripts, so that it loads nothing from elsewhere. */
export function referencePage({ info, paths = {}, components }: OpenApiDocument): Html {
  const operations = Object.entries(paths as Record<string, Record<string, Operation>>).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => operationSection(method, path, operation)),
  );
  const schemas = Object.entries((components?.schemas ?? {}) as Record<string, Schema>).map(
    ([name, schema]) =>
      html`<h3 id="${name}">${name}</h3><p>${prose(schema.description)}</p><table>${fieldRows(schema)}</table>`,
  );
  const resultErrors = Object.entries(RESULT_ERRORS).map(
    ([code, { fault, meaning }]) => html`<tr><td><code>${code}</code></td><td>${fault}</td><td>${meaning}</td></tr>`,
  );
  return html`<!doctype html>
    <html lang="en">
      <meta charset="utf-8"><meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">
      <title>${info.title} API</title><style>${raw(STYLE)}</style>
      <h1>${info.title} API <small>${info.version}</small></h1>
      <p>${prose(info.description)} This page is made from <a href="/openapi.json">the OpenAPI document</a>.</p>
      <h2>Routes</h2>${operations}
      <h2>Why a completion has no score</h2>
      <table><tr><th>Code</th><th>Fault</th><th>Meaning</th></tr>${resultErrors}</table>
      <h2>Schemas</h2>${schemas}
    </html>`;
}
