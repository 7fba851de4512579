export const CHART_STYLES = `
${[1, 2, 3, 4, 5, 6, 7, 8].map((each) => `.series-${each} { --series: var(--series-${each}); }`).join("\n")}
${["muted", "good", "warn", "bad"].map((tone) => `.series-${tone} { --series: var(--${tone}); }`).join("\n")}
.series-dashed .chart-line { stroke-dasharray: 5 4; stroke-width: 1.5; }

.chart {
  container-type: inline-size; display: flex; flex-direction: column; gap: 12px; min-width: 0; margin: 0; padding: var(--pad, 20px);
  background: var(--surface); border: 1px solid var(--border); border-radius: var(--radius); break-inside: avoid;
}
.chart figcaption { display: grid; grid-template-columns: 1fr auto; gap: 2px 12px; overflow-wrap: anywhere; }
.chart figcaption a { font-size: 13px; }
.chart figcaption span { grid-column: 1 / -1; }
.chart figcaption strong { font-size: 15px; font-weight: 600; }
.chart figcaption span, .chart-numbers summary { color: var(--muted); font-size: 13px; }
.chart svg { overflow: visible; }
.chart text, .chart-x-label, .chart-y-label { fill: var(--muted); color: var(--muted); font-size: 12px; }
.chart-empty { margin: 0; padding: 48px 0; color: var(--muted); text-align: center; }
.chart-numbers summary { width: fit-content; cursor: pointer; }
.chart-numbers .report-table { max-height: 320px; margin-top: 8px; }

.chart-legend { display: flex; flex-wrap: wrap; gap: 4px 16px; margin: 0; padding: 0; list-style: none; font-size: 13px; }
.chart-legend li { display: flex; align-items: center; gap: 6px; overflow-wrap: anywhere; }
.chart-swatch { flex: none; width: 16px; height: 12px; }

.chart-plot { --ticks: 44px; display: grid; padding: 0 14px 0 var(--ticks); }
.chart-wide-ticks { --ticks: 72px; }
.chart-area { display: block; width: 100%; height: 220px; margin: 18px 0 26px; }
.chart-y-label { margin-left: calc(-1 * var(--ticks)); }
.chart-x-label { text-align: center; }
.chart-y-tick { text-anchor: end; }
.chart-x-tick { text-anchor: middle; }
.chart-grid { stroke: var(--border); shape-rendering: crispEdges; }
.chart-zero { stroke: var(--muted); shape-rendering: crispEdges; }
.chart-rule line { stroke: var(--muted); stroke-dasharray: 2 3; }
.chart-rule text { fill: var(--text); }

.chart-line { fill: none; stroke: var(--series); stroke-width: 2; stroke-linejoin: round; vector-effect: non-scaling-stroke; }
.chart-band { fill: var(--series); opacity: 0.14; }
.chart-whisker { stroke: var(--series); stroke-width: 1.5; opacity: 0.45; }
.chart-point { fill: var(--series); stroke: transparent; stroke-width: 8; }
.series-bad .chart-point { fill: var(--surface); stroke: var(--series); stroke-width: 2; }
.chart-quiet { opacity: 0; }
.chart-mark:hover .chart-point { opacity: 1; stroke: var(--series); stroke-opacity: 0.3; }
.chart-bar { fill: var(--series); }
.chart-target { fill: transparent; }
.chart-mark:hover .chart-target { fill: var(--surface-2); }
.chart-interval { stroke: var(--text); stroke-width: 1.5; }

.chart-bars { display: grid; margin: 0; font-size: 13px; }
.chart-row, .chart-bar-axis { display: grid; grid-template-columns: minmax(0, 24%) 1fr 196px; column-gap: 16px; }
.chart-row { padding: 3px 0; }
.chart-row dt { grid-row: 1 / span 16; padding-top: 2px; overflow-wrap: anywhere; }
.chart-row dd, .chart-row dd > a { display: grid; grid-column: 2 / -1; grid-template-columns: subgrid; margin: 0; }
.chart-row dd > a { grid-column: 1 / -1; color: inherit; text-decoration: none; border-radius: 4px; }
.chart-row dd > a:hover { background: var(--surface-2); }
.chart-row dd > a .chart-value { color: var(--accent); }
.chart-row small { color: var(--muted); font-size: 12px; font-weight: 400; white-space: nowrap; }
.chart-row .chart-bar { opacity: 0.8; }
.chart-track { display: block; width: 100%; height: 24px; }
.chart-value { position: relative; align-self: center; font-weight: 600; font-variant-numeric: tabular-nums; }
.chart-bar-axis { margin-top: -12px; }
.chart-bar-axis > * { grid-column: 2; }

@container (max-width: 560px) {
  .chart-row, .chart-bar-axis { grid-template-columns: 0 1fr 68px; column-gap: 8px; }
  .chart-row dt { grid-row: auto; grid-column: 2 / -1; }
  .chart-value { white-space: nowrap; }
  .chart-value small { position: absolute; width: 1px; overflow: hidden; clip-path: inset(50%); }
}
`;
