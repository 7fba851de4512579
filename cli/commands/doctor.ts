import { Command } from "commander";
import { withoutKeys } from "../../shared/errors.ts";
import type { Finding } from "../doctor/finding.ts";
import { examineFolder } from "../doctor/folder.ts";
import { examineMachine } from "../doctor/machine.ts";
import { examinePlatform } from "../doctor/platform.ts";
import { DataFolder } from "../platform/data-folder.ts";
import { DEFAULT_WORKER } from "../platform/defaults.ts";
import { UNMET } from "../terminal/exit-status.ts";
import { printable } from "../terminal/table.ts";
import { dataOption } from "./arguments.ts";

interface DoctorFlags {
  data: string;
  python: string;
  wake?: boolean;
  json?: boolean;
}

export function doctorCommand(signal: AbortSignal): Command {
  return new Command("doctor")
    .description("check this machine and the platform in use, and say how to mend what is wrong")
    .option("--wake", "also reach a worker of each role, which starts pools that have scaled to zero")
    .option("--python <path>", "the interpreter for Python programs (REWARDLINE_PYTHON)", DEFAULT_WORKER.python)
    .option("--json", "print JSON")
    .addOption(dataOption())
    .action(async (flags: DoctorFlags) => {
      for await (const { check, status, detail } of findings(flags, signal)) {
        signal.throwIfAborted();
        const shown = withoutKeys(detail);
        if (flags.json) console.log(JSON.stringify({ check, status, detail: shown }));
        else console.log(`${status.padEnd(5)}  ${check.padEnd(16)}  ${printable(shown)}`);
        if (status === "fault") process.exitCode = UNMET;
      }
    });
}

async function* findings({ data, python, wake = false }: DoctorFlags, signal: AbortSignal): AsyncGenerator<Finding> {
  yield* examineMachine(python, signal);
  // With a URL, no command uses a data folder.
  const folder = process.env.REWARDLINE_URL ? undefined : new DataFolder(data);
  if (folder) {
    const finding = await examineFolder(folder);
    yield finding;
    if (finding.status === "fault") return;
  }
  yield* examinePlatform(folder, wake, signal);
}
