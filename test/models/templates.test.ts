import { readFileSync } from "node:fs";
import { afterEach, expect, test, vi } from "vitest";
import { ChatTemplate } from "../../gpu-workers/text/chat-template.ts";

afterEach(() => vi.useRealTimers());

const exchange = (content: string) => [
  { role: "user", content: "Hi" },
  { role: "assistant", content },
];

test.for(["chatml-dated", "llama"])("%s prints the same date on two days", (name) => {
  const source = readFileSync(`test/fixtures/templates/${name}.jinja`, "utf8");
  const [first, second] = ["2031-01-02", "2032-03-04"].map((day) => {
    vi.setSystemTime(day);
    return new ChatTemplate(source, undefined, { bos_token: "<s>" }).render(exchange("Hello"), undefined);
  });
  expect(first).toContain("2024");
  expect(first).toBe(second);
});

// The expected values are those of Python's str methods.
test.for([
  ["text.lstrip('\\n')", "\n\n a\n", " a\n"],
  ["text.rstrip('\\n')", "\na \n", "\na "],
  ["text.strip('xy')", "xya😀yx", "a😀"],
  ["text.strip('😀')", "😀😁😀", "😁"],
  ["text.strip()", "\x1c\x85a\ufeff", "a\ufeff"],
  ["text.strip(none).lstrip('a')", " ab ", "b"],
  ["text | trim", " \n ", ""],
  ["text | trim('.')", ".a .", "a "],
  ["{'key': text.strip('.')}['key']", ". a.", " a"],
])("%s strips as Python does", ([expression, text, expected]) => {
  const source = `{% for m in messages %}{% set text = m.content %}[{{ ${expression} }}]{% endfor %}`;
  expect(new ChatTemplate(source, undefined, {}).render(exchange(text), undefined)).toBe(`[Hi][${expected}]`);
});
