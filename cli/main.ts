#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { constants } from "node:os";
import { Command } from "commander";
import { messageOf, withoutKeys } from "../shared/errors.ts";
import { RewardlineError } from "./client/index.ts";
import { accountsCommand } from "./commands/accounts.ts";
import { auditCommand } from "./commands/audit.ts";
import { balanceCommand } from "./commands/balance.ts";
import { batchCommand } from "./commands/batch.ts";
import { batchesCommand } from "./commands/batches.ts";
import { bucketsCommand } from "./commands/buckets.ts";
import { datasetsCommand } from "./commands/datasets.ts";
import { doctorCommand } from "./commands/doctor.ts";
import { endpointsCommand } from "./commands/endpoints.ts";
import { evalCommand } from "./commands/eval.ts";
import { evaluationsCommand } from "./commands/evaluations.ts";
import { keysCommand } from "./commands/keys.ts";
import { ledgerCommand } from "./commands/ledger.ts";
import { modelsCommand } from "./commands/models.ts";
import { pricesCommand } from "./commands/prices.ts";
import { scoreCommand } from "./commands/score.ts";
import { scorersCommand } from "./commands/scorers.ts";
import { searchCommand } from "./commands/search.ts";
import { searchesCommand } from "./commands/searches.ts";
import { selectCommand } from "./commands/select.ts";
import { serveCommand } from "./commands/serve.ts";
import { topUpCommand } from "./commands/top-up.ts";
import { usageCommand } from "./commands/usage.ts";
import { workerCommand } from "./commands/worker.ts";
import { printable } from "./terminal/table.ts";

const stop = new AbortController();
let stoppedBy: NodeJS.Signals | undefined;
for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
  process.on(name, () => {
    stoppedBy ??= name;
    stop.abort();
  });
}
// npm runs a command in a shell and signals only that, and some shells then leave without passing the signal on.
if (/^[^&]*\brewardline\b[^&]*$/.test(process.env.npm_lifecycle_script ?? "")) {
  const shell = process.ppid;
  setInterval(() => process.ppid === shell || process.emit("SIGTERM", "SIGTERM"), 200).unref();
}

const { version, description } = JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8"));
const program = new Command("rewardline").description(description).version(version);
// So that `search` can leave the options after `replay` to that command.
program.enablePositionalOptions();
const batches = [batchCommand, batchesCommand, datasetsCommand, selectCommand];
const measuring = [evalCommand, auditCommand, evaluationsCommand, searchCommand, searchesCommand];
const scoring = [
  serveCommand,
  workerCommand,
  doctorCommand,
  scoreCommand,
  scorersCommand,
  endpointsCommand,
  bucketsCommand,
  modelsCommand,
];
const billing = [
  accountsCommand,
  keysCommand,
  balanceCommand,
  usageCommand,
  ledgerCommand,
  pricesCommand,
  topUpCommand,
];
for (const command of [...scoring, ...batches, ...measuring, ...billing]) program.addCommand(command(stop.signal));

try {
  await program.parseAsync();
} catch (error) {
  // A reader such as `head` has had enough, which needs no message.
  const isPipeClosed = (error as NodeJS.ErrnoException).code === "EPIPE";
  const isKeyRefused = error instanceof RewardlineError && error.code === "unauthorized";
  const message = messageOf(error) + (isKeyRefused ? " Set REWARDLINE_API_KEY to a key that works." : "");
  if (!stoppedBy && !isPipeClosed) console.error(`error: ${printable(withoutKeys(message))}`);
  process.exitCode = stoppedBy ? 128 + constants.signals[stoppedBy] : 1;
}
// Ends any request that a failure left in flight.
stop.abort();
if (stoppedBy) {
  // A read from an idle pipe would keep the process alive, even through process.exit().
  const name = stoppedBy;
  setTimeout(() => process.removeAllListeners(name).kill(process.pid, name), 500).unref();
}
