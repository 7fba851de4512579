import { CHART_STYLES } from "./charts.ts";
import { REPORT_STYLES } from "./report.ts";
import { TOKENS } from "./tokens.ts";

/** Text and not files, since the command writes it into each report. */
export const VIEW_STYLES = TOKENS + CHART_STYLES + REPORT_STYLES;
