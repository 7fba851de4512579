import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { afterAll } from "vitest";
import { scratchFolder } from "./scratch.ts";

export const COMMAND = resolve("dist/rewardline.js");

const running = new Set<{ stop(): Promise<unknown> }>();
afterAll(() => Promise.all([...running].map((command) => command.stop())));

export type Environment = Record<string, string | undefined>;

/** Keeps a test away from its user's platform, Hugging Face cache and network. */
export function isolated(variables: Environment = {}): Environment {
  const kept = Object.entries(process.env).filter(([name]) => !/^(HF_|HUGGINGFACE_|REWARDLINE_)|_proxy$/i.test(name));
  const offline = variables.HF_ENDPOINT ? {} : { HF_HUB_OFFLINE: "1" };
  return {
    ...Object.fromEntries(kept),
    HOME: scratchFolder(),
    HF_HOME: scratchFolder(),
    REWARDLINE_DEVICE: "cpu",
    ...offline,
    ...variables,
  };
}

export function startProcess(file: string, args: string[], env: Environment = isolated(), cwd?: string) {
  const child = spawn(file, args, { env, cwd });
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  const ended = once(child, "close").then(([status]) => ({ status: status as number | null, ...output }));
  const command = {
    child,
    pid: child.pid as number,
    output,
    ended,
    stop(signal: NodeJS.Signals = "SIGTERM") {
      child.kill(signal);
      return ended;
    },
    /** Resolves with the match once the command has printed it. */
    printed(pattern: RegExp, stream: "stdout" | "stderr" = "stdout") {
      return new Promise<RegExpExecArray>((resolve, reject) => {
        const check = () => {
          const match = pattern.exec(output[stream]);
          if (match) resolve(match);
        };
        child[stream].on("data", check);
        check();
        void ended.then(() => reject(new Error(`It ended without printing ${pattern}:\n${output.stderr}`)));
      });
    },
  };
  running.add(command);
  return command;
}

export function startCommand(args: string[], env?: Environment, cwd?: string) {
  return startProcess(process.execPath, [COMMAND, ...args], env, cwd);
}

export function runCommand(args: string[], env?: Environment, cwd?: string) {
  return startCommand(args, env, cwd).ended;
}

export function jsonLines(text: string) {
  return text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
}
