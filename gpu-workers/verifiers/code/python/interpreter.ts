import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";

export interface Interpreter {
  executable: string;
  /** All that the sandbox shows of the host's files. */
  readable: string[];
  /** Its version, and a hash of the names and versions of its packages. */
  environment: string;
}

const ASK = `import json, os, sys
links = [sys.executable]
while os.path.islink(links[-1]):
    links.append(os.path.join(os.path.dirname(links[-1]), os.readlink(links[-1])))
print(json.dumps([sys.version_info[:3], links, [sys.prefix, sys.base_prefix], sys.path]))`;
const LIBRARIES = [
  "/usr/lib",
  "/usr/lib64",
  "/lib",
  "/lib64",
  "/usr/local/lib",
  "/usr/share/zoneinfo",
  "/etc/ld.so.cache",
  "/etc/alternatives",
];

/** Asks the interpreter itself, since a name on PATH is often a shim or a virtual environment's link. */
export async function findInterpreter(python: string): Promise<Interpreter> {
  const { stdout } = await promisify(execFile)(python, ["-I", "-c", ASK], { timeout: 20_000 });
  const [version, links, prefixes, modulePaths]: [number[], string[], string[], string[]] = JSON.parse(stdout);
  if ((version[1] ?? 0) < 9) throw new Error(`it is Python ${version.join(".")}, and 3.9 is the oldest that works`);
  const own = prefixes.flatMap((prefix) => ["lib", "lib64", "pyvenv.cfg"].map((name) => join(prefix, name)));
  const paths = [...new Set([...LIBRARIES, ...own, ...modulePaths, ...links.map((link) => join(link))])].filter(
    (path) => existsSync(path),
  );
  const isCovered = (path: string): boolean =>
    path !== "/" && (paths.includes(dirname(path)) || isCovered(dirname(path)));
  const packages = modulePaths
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isDirectory())
    .flatMap((path) => readdirSync(path).filter((name) => /\.(dist|egg)-info$/.test(name)));
  const hash = createHash("sha256").update(`${packages.sort()}`).digest("hex").slice(0, 12);
  return {
    executable: links[0] ?? python,
    readable: paths.filter((path) => !isCovered(path)),
    environment: `Python ${version.join(".")}, packages ${hash}`,
  };
}
