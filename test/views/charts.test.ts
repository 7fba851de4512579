import fc from "fast-check";
import { h } from "preact";
import { renderToString } from "preact-render-to-string";
import { expect, test } from "vitest";
import { BarChart } from "../../shared/views/charts/bar-chart.tsx";
import { Histogram } from "../../shared/views/charts/histogram.tsx";
import { LineChart } from "../../shared/views/charts/line-chart.tsx";
import { scaleOf } from "../../shared/views/charts/scale.ts";
import { formatNumber, formatPercent, formatSeconds, signed } from "../../shared/views/format.ts";

const ticksOf = (values: number[], axis = {}) => scaleOf({ label: "", ...axis }, values).ticks.map(({ text }) => text);
const attribute = (html: string, element: string, name: string) =>
  [...html.matchAll(new RegExp(`<${element}[^>]*? ${name}="([^"]*)"`, "g"))].map(([, value]) => value);

test("an axis has round ticks that cover its values", () => {
  expect(ticksOf([0.03, 0.97])).toEqual(["0", "0.2", "0.4", "0.6", "0.8", "1"]);
  expect(ticksOf([-7, 12])).toEqual(["-10", "-5", "0", "5", "10", "15"]);
  expect(ticksOf([0, 2], { whole: true })).toEqual(["0", "1", "2"]);
  expect(ticksOf([3, 4000], { log: true })).toEqual(["1", "10", "100", "1,000", "10,000"]);
  expect(ticksOf([1, 16], { log: true, whole: true })).toEqual(["1", "2", "4", "8", "16"]);
  expect(ticksOf([1000.1, 1000.35])).toEqual(["1000.1", "1000.15", "1000.2", "1000.25", "1000.3", "1000.35"]);
});

test("any finite values are placed in order between distinct ticks", () => {
  const values = fc.array(
    fc.oneof(fc.double({ noNaN: true, noDefaultInfinity: true }), fc.integer({ min: -9, max: 9 })),
    { maxLength: 4 },
  );
  fc.assert(
    fc.property(values, fc.boolean(), fc.boolean(), (given, log, whole) => {
      const { at, holds, ticks } = scaleOf({ label: "", log, whole }, given);
      const places = given
        .filter(holds)
        .sort((a, b) => a - b)
        .map(at);
      expect(places.every((place, index) => place >= (places[index - 1] ?? 0) && place <= 100)).toBe(true);
      expect([ticks[0].at, ticks.at(-1).at]).toEqual([0, 100]);
      expect(new Set(ticks.map(({ text }) => text)).size).toBe(ticks.length);
      expect(ticks.length).toBeLessThanOrEqual(8);
    }),
    { seed: 1, numRuns: 5000 },
  );
});

test("a line breaks at a missing value, and a log axis leaves out zero", () => {
  const points = [
    [0, 1],
    [1, 0],
    [10, 0.5],
    [50, null],
    [100, 1],
  ].map(([x, y]) => ({ x, y }));
  const html = renderToString(
    h(LineChart, { title: "", x: { label: "", log: true }, y: { label: "" }, series: [{ name: "", points }] }),
  );
  expect(attribute(html, "polyline", "points")).toEqual(["0,0 50,-50", "100,-100"]);
  expect(attribute(html, "circle", "cy")).toEqual(["100%", "50%", "0%"]);
});

test("bars grow either way from zero, and a missing value is not shown as one", () => {
  const rows = [-1, 4, null].map((value) => ({ label: "", bars: [{ value }] }));
  const html = renderToString(h(BarChart, { title: "", x: { label: "" }, rows }));
  expect(attribute(html, "rect", "x")).toEqual(["0%", "20%", "20%"]);
  expect(attribute(html, "rect", "width").map(Number.parseFloat)).toEqual([20, 80, 0]);
  expect([...html.matchAll(/chart-value">([^<]*) /g)].map(([, text]) => text)).toEqual(["-1", "4", "–"]);
});

test("a histogram's columns are as tall as their counts, and one with no bins says so", () => {
  const bins = [10, 0, 4].map((count, from) => ({ from, to: from + 1, count }));
  const html = renderToString(h(Histogram, { title: "", bins }));
  expect(attribute(html, 'rect class="chart-bar"', "height")).toEqual(["100%", "0%", "40%"]);
  expect(renderToString(h(Histogram, { title: "", bins: [] }))).toContain("Nothing to plot");
});

test("figures are written short", () => {
  expect([0.123456, -0, 1234.5, 2e-7, -3e15].map(formatNumber)).toEqual(["0.123", "0", "1,235", "2e-7", "-3e15"]);
  expect([0.625, 1, 0].map(signed(formatPercent))).toEqual(["+62.5%", "+100.0%", "0.0%"]);
  expect([0.4216, 59.99, 200, 7320].map(formatSeconds)).toEqual(["0.422s", "1m 0s", "3m 20s", "2h 2m"]);
});

test("a share that is nearly all, or nearly none, is not rounded to it", () => {
  expect([0.99999, 0.00001].map(formatPercent)).toEqual(["99.999%", "0.001%"]);
});
