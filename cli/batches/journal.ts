import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../shared/errors.ts";
import { fingerprintOf } from "../../shared/fingerprint.ts";
import type { Batch, BatchRequest, Dataset, EvaluationRequest } from "../client/index.ts";

export type JobRequest = BatchRequest | EvaluationRequest;

interface Entries {
  /** A file or an `s3://` URL on its way to being a dataset. `ready` is how that first stood. */
  copy: { key: string; dataset?: string; ready?: Pick<Dataset, "bytes" | "rows" | "mapping"> };
  /** A batch or an evaluation whose results have not been delivered. `source` is the file, URL or dataset that was named. */
  run: { key: string; source: string; request: JobRequest; batch?: Batch["id"] };
}

export type CopyEntry = Entries["copy"];
export type RunEntry = Entries["run"];

/** One small file. Its `key` is an Idempotency-Key, stored before the request that uses it, so a kill loses nothing. */
export class Note<Entry> {
  readonly #path: string;

  constructor(path: string) {
    this.#path = path;
  }

  read(): Entry | undefined {
    try {
      return JSON.parse(readFileSync(this.#path, "utf8"));
    } catch {
      // It is absent, or a kill left it empty before anything was sent.
      return undefined;
    }
  }

  /** The entry that is there, or else this one. Two commands that start together get the same. */
  begin(entry: Entry): Entry {
    try {
      writeFileSync(this.#path, JSON.stringify(entry), { flag: "wx", mode: 0o600, flush: true });
      return entry;
    } catch {
      return this.read() ?? this.write(entry);
    }
  }

  write(entry: Entry): Entry {
    const partial = `${this.#path}.${process.pid}.partial`;
    writeFileSync(partial, JSON.stringify(entry), { mode: 0o600, flush: true });
    renameSync(partial, this.#path);
    return entry;
  }

  remove(): void {
    rmSync(this.#path, { force: true });
  }
}

/** What commands have started on one account of one platform, so that the same command can take it up again. */
export class Journal {
  readonly #folder: string;

  private constructor(folder: string) {
    this.#folder = folder;
  }

  static async open(dataPath: string, owner: unknown): Promise<Journal> {
    const folder = join(dataPath, "journal", await fingerprintOf(owner));
    try {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
    } catch (error) {
      throw new Error(`Cannot keep notes in ${dataPath} (${messageOf(error)}). Give another folder with --data.`);
    }
    return new Journal(folder);
  }

  /** `subject` is all that must be the same for the work to be the same. */
  async note<Kind extends keyof Entries>(kind: Kind, subject: unknown): Promise<Note<Entries[Kind]>> {
    return new Note(join(this.#folder, `${kind}-${await fingerprintOf(subject)}.json`));
  }

  runs(): { note: Note<RunEntry>; entry: RunEntry }[] {
    return readdirSync(this.#folder).flatMap((name) => {
      const note = new Note<RunEntry>(join(this.#folder, name));
      const entry = /^run-\w+\.json$/.test(name) ? note.read() : undefined;
      return entry ? [{ note, entry }] : [];
    });
  }
}
