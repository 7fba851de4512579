export const REPORT_STYLES = `
.report { display: grid; grid-template-columns: minmax(0, 1fr); gap: 16px; }
.report-columns { display: flex; flex-wrap: wrap; gap: 16px; }
.report-columns > * { flex: 1 1 max(400px, 40%); }
.report-unseen { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); white-space: nowrap; }

.report-table {
  position: relative; overflow: auto; background: var(--surface); border: 1px solid var(--border); border-radius: var(--radius);
}
.report-table table { width: 100%; border-collapse: collapse; font-size: 13px; overflow-wrap: normal; }
.report-table :is(th, td) {
  padding: 8px 12px; border: 0; border-top: 1px solid var(--border); font-weight: 400; text-align: left; vertical-align: top;
}
.report-table thead th { border: 0; background: var(--surface-2); color: var(--muted); font-size: 12px; font-weight: 600; }
.report-table .report-number { text-align: right; font-variant-numeric: tabular-nums; }
.report-table td.report-number { white-space: nowrap; }
.report-table tbody th { min-width: 130px; font-weight: 500; overflow-wrap: anywhere; }
.report-table bdi { overflow-wrap: anywhere; }
.report-table small { display: block; color: var(--muted); font-size: 12px; font-weight: 400; }
.report-table strong { font-size: 15px; font-weight: 600; }
.report-table code { font: 12px var(--mono); white-space: nowrap; }
@media (width < 600px) {
  .report-table :is(th, td) { padding: 8px; }
  .report-table tbody th { min-width: 96px; }
  .report-table th small { display: none; }
  .report-table td small { min-width: 80px; white-space: normal; }
}
.report-change { margin-top: 6px; }

.report h2 { margin: 12px 0 -6px; font-size: 15px; font-weight: 600; overflow-wrap: anywhere; }
.report a { text-decoration: none; }
.report a:hover { text-decoration: underline; }
.report-note { margin: 0; color: var(--muted); font-size: 12px; }
.report > div > .report-note { margin-top: 6px; }
.report-plain { --tone: var(--muted); --tone-soft: var(--surface-2); }
${["good", "warn", "bad"].map((tone) => `.report-${tone} { --tone: var(--${tone}); --tone-soft: var(--${tone}-soft); }`).join("\n")}
.report-tag { padding: 1px 8px; border-radius: 99px; background: var(--tone-soft); color: var(--tone); font-size: 12px; font-weight: 600; white-space: nowrap; }
.report-finding { padding: 10px 14px; border-radius: var(--radius); background: var(--tone-soft); overflow-wrap: anywhere; }
.report-finding strong { color: var(--tone); font-weight: 600; }
.report-finding small { display: block; color: var(--muted); font-size: 12px; }
.report-finding a { text-decoration: underline; }

.report-figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(136px, 1fr)); gap: 12px; margin: 0; }
.report-figures:has(> :nth-child(7)) { grid-template-columns: repeat(auto-fit, minmax(max(136px, 22%), 1fr)); }
.report-figures > div, .report-examples { background: var(--surface); border: 1px solid var(--border); border-radius: var(--radius); }
.report-figures > div { padding: 12px 14px; }
.report-figures dt { font-size: 13px; font-weight: 500; }
.report-figures dd { display: grid; margin: 0; font-variant-numeric: tabular-nums; overflow-wrap: anywhere; }
.report-figures strong { font-size: 26px; font-weight: 650; letter-spacing: -0.02em; }
.report-figures span { font-size: 12px; }
.report-figures small { margin-top: 6px; color: var(--muted); font-size: 12px; }

.report-examples details + details, .report-example { border-top: 1px solid var(--border); }
.report-examples summary { padding: 10px 14px; font-weight: 500; cursor: pointer; }
.report-examples summary .report-tag { margin-left: 6px; }
.report-example { padding: 10px 14px 14px; font-size: 13px; }
.report-example :is(p, dd) { margin: 0; }
.report-example dl { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 240px), 1fr)); gap: 8px 12px; margin: 6px 0 0; }
.report-example dt { color: var(--muted); font-size: 12px; }
.report-example dd { padding: 8px 10px; border-radius: 6px; background: var(--surface-2); white-space: pre-wrap; overflow-wrap: anywhere; }
`;
