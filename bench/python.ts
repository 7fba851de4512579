import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";

export const CACHE = resolve(".cache/bench");
export const env = Object.assign(process.env, { HF_HUB_DISABLE_TELEMETRY: "1" });

export function run(command: string, args: string[]): void {
  execFileSync(command, args, { env, stdio: ["ignore", 2, 2] });
}

/** A Python with pinned packages, installed on first use. */
export function installedPython(name: string, requirements: string): string {
  const [python, stamp] = [`${CACHE}/${name}/bin/python`, `${CACHE}/${name}/installed`];
  const pinned = readFileSync(requirements, "utf8");
  if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== pinned) {
    console.error(`Installing ${requirements} into ${CACHE}.`);
    run("python3", ["-m", "venv", `${CACHE}/${name}`]);
    run(python, ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r", requirements]);
    writeFileSync(stamp, pinned);
  }
  return python;
}
