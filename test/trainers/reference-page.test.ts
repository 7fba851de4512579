import { expect, test } from "vitest";
import { openApiDocument } from "../../edge/reference/openapi.ts";
import { referencePage } from "../../edge/reference/page.ts";

test("the reference page shows a route's query, and not its path's names as one", async () => {
  const sections = `${await referencePage(openApiDocument())}`.split("<h3");
  const of = (route: string) => sections.find((section) => section.includes(`<code>${route}</code></h3>`));
  expect(of("POST /slime/reward")).toMatch(/Query:.*<code>scorer<\/code> <\/td>/s);
  expect(of("POST /slime/reward")).toMatch(/<code>on_error<\/code> <small>optional.*cannot be scored/s);
  expect(of("GET /v1/scorers/{name}")).not.toContain("Query:");
});
