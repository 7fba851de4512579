import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { env } from "./python.ts";
import type { Timed } from "./workloads.ts";

export interface Rival {
  ask(question: object): Promise<Timed>;
  stop(): void;
}

/** Another engine, in a Python process that stays loaded. It times itself, so the pipe costs it nothing. */
export function startRival(python: string, script: string, args: string[]): Rival {
  const child = spawn(python, [script, ...args], { env, stdio: ["pipe", "pipe", 2] });
  const answers = createInterface(child.stdout as NodeJS.ReadableStream)[Symbol.asyncIterator]();
  return {
    async ask(question) {
      child.stdin?.write(`${JSON.stringify(question)}\n`);
      const { done, value } = await answers.next();
      if (done) throw new Error(`${script} stopped.`);
      return JSON.parse(value);
    },
    stop: () => void child.stdin?.end(),
  };
}
