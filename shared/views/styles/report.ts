export const REPORT_STYLES = `
.report { display: grid; grid-template-columns: minmax(0, 1fr); gap: 16px; }
.report-columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 400px), 1fr)); gap: 16px; }
.report-unseen { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); white-space: nowrap; }

.report-table {
  position: relative; overflow: auto; background: var(--surface); border: 1px solid var(--border); border-radius: var(--radius);
}
.report-table table { width: 100%; border-collapse: collapse; font-size: 13px; }
.report-table :is(th, td) {
  padding: 8px 12px; border: 0; border-top: 1px solid var(--border); font-weight: 400; text-align: left; vertical-align: top;
}
.report-table thead th { border: 0; background: var(--surface-2); color: var(--muted); font-size: 12px; font-weight: 600; }
.report-table .report-number { text-align: right; font-variant-numeric: tabular-nums; }
.report-table td.report-number { white-space: nowrap; }
`;
