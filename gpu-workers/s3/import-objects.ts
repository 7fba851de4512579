import { RequestError } from "../../shared/errors.ts";
import type { FileAnswers, ImportCall, StoredFile } from "../../shared/file-protocol.ts";
import { formatBytes, formatCount, LIMITS } from "../../shared/limits.ts";
import type { Blobs } from "../files/blobs.ts";
import { overlapped } from "../overlapped.ts";
import { type Connection, connected } from "./connection.ts";
import { Failures } from "./failures.ts";
import { asFolder, findObject, listObjects, partNumbers, readPart, type S3Object } from "./objects.ts";
import { PART_BYTES } from "./transport.ts";

interface Chosen {
  objects: (S3Object & { name: string })[];
  warnings: string[];
}

const DATA_FILE = /\.(jsonl?|ndjson|[ct]sv|parquet)(\.gz)?$/i;
/** As for Hadoop and Spark, whose `_temporary` and `_delta_log` folders hold files with data extensions. */
const HIDDEN = /(^|\/)[._]/;
const NAMED_IN_WARNING = 3;
/** The edge holds every file's name at once. */
const NAME_CHARACTERS = 120;

/** Copies an object, or else the data files under a prefix, into the platform's blobs. */
export function importObjects(call: ImportCall, blobs: Blobs, allowsPrivate: boolean): Promise<FileAnswers["import"]> {
  return connected(call.from.bucket, allowsPrivate, async (connection) => {
    const { objects, warnings } = await choose(connection, call);
    const parts = objects.flatMap((object, index) => partNumbers(object).map((part) => ({ object, index, part })));
    const copies = overlapped(parts, async ({ object, index, part }) =>
      blobs.put(`${call.to}/${index}/${part}`, await readPart(connection, object, part)),
    );
    for await (const _ of copies);
    const files = objects.map(
      ({ name, bytes }, index): StoredFile => ({ name, blob: `${call.to}/${index}`, bytes, part_bytes: PART_BYTES }),
    );
    return { files, warnings };
  });
}

async function choose(connection: Connection, call: ImportCall): Promise<Chosen> {
  const { key } = call.from;
  const object = key === asFolder(key) ? undefined : await findObject(connection, key);
  if (!object) return chooseUnder(connection, call);
  if (object.bytes > call.max_bytes) throw tooLarge(call);
  return { objects: [{ ...object, name: shortened(key) }], warnings: [] };
}

async function chooseUnder(connection: Connection, call: ImportCall): Promise<Chosen> {
  const prefix = asFolder(call.from.key);
  const objects: Chosen["objects"] = [];
  const named: string[] = [];
  let leftOut = 0;
  let bytes = 0;
  for await (const object of listObjects(connection, prefix)) {
    const name = object.key.slice(prefix.length);
    if (object.bytes === 0 || HIDDEN.test(name) || !DATA_FILE.test(name)) {
      if (leftOut++ < NAMED_IN_WARNING) named.push(JSON.stringify(shortened(name || prefix)));
      continue;
    }
    bytes += object.bytes;
    if (bytes > call.max_bytes) throw tooLarge(call);
    if (objects.push({ ...object, name: shortened(name) }) > LIMITS.datasetFiles) {
      const message = `${urlOf(call)} holds over ${formatCount(LIMITS.datasetFiles)} data files. Name a longer prefix.`;
      throw new RequestError("limit_exceeded", message);
    }
  }
  const others = named.join(", ") + (leftOut > named.length ? ` and ${formatCount(leftOut - named.length)} more` : "");
  if (objects.length === 0) throw nothingThere(call, others);
  // Not every store lists in the order of its keys' bytes.
  objects.sort((a, b) => Buffer.compare(Buffer.from(a.key), Buffer.from(b.key)));
  return { objects, warnings: others ? [`Left out as empty, hidden or without a data extension: ${others}.`] : [] };
}

function nothingThere({ from }: ImportCall, others: string): RequestError {
  const extensions = ".jsonl, .ndjson, .json, .csv, .tsv or .parquet";
  return new Failures(from.bucket, "read", from.key).refused(
    others
      ? `it holds only ${others}. Under a prefix, a data file ends in ${extensions}; any other can be named alone`
      : "there is no such object or prefix, or it is empty. Check the key, and that the credentials allow s3:GetObject",
  );
}

function tooLarge(call: ImportCall): RequestError {
  const message = `${urlOf(call)} holds more than the ${formatBytes(call.max_bytes)} that this dataset can take. Import less, or delete other datasets.`;
  return new RequestError("limit_exceeded", message);
}

function urlOf({ from }: ImportCall): string {
  return `s3://${from.bucket.name}/${from.key}`;
}

/** Its end has the extension. */
function shortened(name: string): string {
  return name.length > NAME_CHARACTERS ? `…${name.slice(-NAME_CHARACTERS)}`.toWellFormed() : name;
}
