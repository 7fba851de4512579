import type { LayoutName } from "../../schemas/mapping.ts";
import { completions } from "./completions.ts";
import type { Layout } from "./layout.ts";
import { messages } from "./messages.ts";
import { preference } from "./preference.ts";
import { processBench } from "./processbench.ts";
import { shareGpt } from "./sharegpt.ts";
import { sweAgent } from "./swe-agent.ts";
import { tauBench } from "./tau-bench.ts";
import { verl } from "./verl.ts";

export const LAYOUTS: Record<LayoutName, Layout> = {
  completions,
  preference,
  messages,
  sharegpt: shareGpt,
  verl,
  processbench: processBench,
  "tau-bench": tauBench,
  "swe-agent": sweAgent,
};
