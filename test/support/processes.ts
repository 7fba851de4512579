import { execFileSync } from "node:child_process";
import { expect } from "vitest";

export function allProcesses() {
  const lines = execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,stat=,args="], { encoding: "utf8" }).split("\n");
  return lines
    .map((line) => line.trim().split(/\s+/))
    .filter(([pid, , state]) => pid && !state.startsWith("Z"))
    .map(([pid, parent, , ...args]) => ({ pid: Number(pid), parent: Number(parent), command: args.join(" ") }));
}

/** The processes that `root` started, directly or not, whose command line has `text`. */
export function descendants(root: number, text = "", all = allProcesses()) {
  const family = new Set([root]);
  for (const member of family) for (const { pid, parent } of all) if (parent === member) family.add(pid);
  return all
    .filter(({ pid, command }) => pid !== root && family.has(pid) && command.includes(text))
    .map(({ pid }) => pid);
}

export function stillRunning(pids: number[]) {
  return allProcesses().filter(({ pid }) => pids.includes(pid));
}

export function killAll(pids: number[]) {
  for (const pid of pids) {
    try {
      process.kill(pid, "SIGKILL");
    } catch (error) {
      // It ended with its parent.
      expect(error.code).toBe("ESRCH");
    }
  }
}
