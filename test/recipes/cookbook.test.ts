import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { startPlatform } from "../support/platform.ts";

const platform = await startPlatform();
const sections = readFileSync("docs/cookbook.md", "utf8").split("\n## ").slice(1);

test.for(sections.map((section) => [section.split("\n")[0], section]))("%s", async ([, section]) => {
  const [, request, scores] = /```yaml\n(.*?)```\s+Scores: `(.*?)`/s.exec(section);
  const { scorer, groups, ...rest } = parse(request.replace("./examples", resolve("examples")));
  const results = (await platform.score(scorer, groups, rest)).groups.flatMap((group) => group.results);
  expect(results.map(({ score }) => score)).toEqual(JSON.parse(scores).map((score) => expect.closeTo(score, 4)));
});
