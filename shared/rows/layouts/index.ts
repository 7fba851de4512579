import type { LayoutName } from "../../schemas/mapping.ts";
import { completions } from "./completions.ts";
import type { Layout } from "./layout.ts";
import { messages } from "./messages.ts";
import { preference, rewardBench2 } from "./preference.ts";
import { prmBench } from "./prmbench.ts";
import { processBench } from "./processbench.ts";
import { shareGpt } from "./sharegpt.ts";
import { sweAgent } from "./swe-agent.ts";
import { tauBench } from "./tau-bench.ts";
import { verl } from "./verl.ts";

export const LAYOUTS: Record<LayoutName, Layout> = {
  completions,
  preference,
  rewardbench2: rewardBench2,
  messages,
  sharegpt: shareGpt,
  verl,
  processbench: processBench,
  prmbench: prmBench,
  "tau-bench": tauBench,
  "swe-agent": sweAgent,
};
