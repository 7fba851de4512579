import { Command, Option } from "commander";
import type { Bucket } from "../../shared/schemas/buckets.ts";
import { withClient } from "../platform/connect.ts";
import { type Columns, printRecords } from "../terminal/records.ts";
import { formatTime } from "../terminal/wording.ts";
import { dataOption } from "./arguments.ts";
import { readSecret, type SecretFlags, secretIn } from "./secrets.ts";

interface AddFlags extends SecretFlags {
  data: string;
  accessKeyId: string;
  sessionTokenEnv?: string;
  endpoint?: string;
  region?: string;
}

const COLUMNS: Columns<Bucket> = {
  bucket: ({ name }) => name,
  endpoint: ({ endpoint }) => endpoint ?? "AWS",
  region: ({ region }) => region,
  "access key id": ({ access_key_id }) => access_key_id,
  added: ({ updated_at }) => formatTime(updated_at),
};

function bucketName(text: string): string {
  return text.replace(/^s3:\/\/([^/]*)\/?$/, "$1");
}

export function bucketsCommand(signal: AbortSignal): Command {
  const buckets = new Command("buckets").description("store the credentials of your S3 buckets");
  buckets
    .command("add")
    .description("store a bucket's credentials, in place of any earlier ones")
    .argument("<name>", "as in s3://NAME/", bucketName)
    .requiredOption("--access-key-id <id>", "the public half of the key")
    .addOption(new Option("--secret-env <variable>", "read the secret key from this variable").conflicts("secretStdin"))
    .option("--secret-stdin", "read the secret key from standard input")
    .option("--session-token-env <variable>", "read a session token from this variable")
    .option("--endpoint <url>", "of R2, MinIO or another compatible store (default: AWS)")
    .option("--region <name>", "the bucket's region (default: us-east-1)")
    .addOption(dataOption())
    .action(async (name: string, flags: AddFlags) => {
      const { accessKeyId: access_key_id, endpoint, region } = flags;
      const secret_access_key = await readSecret(flags, signal);
      if (!secret_access_key) throw new Error("Give the secret key with --secret-env VARIABLE or --secret-stdin.");
      const session_token = secretIn(flags.sessionTokenEnv, "--session-token-env");
      const request = { name, endpoint, region, access_key_id, secret_access_key, session_token };
      const added = await withClient(flags.data, signal, (client) => client.buckets.add(request, { signal }));
      printRecords([added], COLUMNS);
    });
  buckets
    .command("list")
    .description("list the buckets")
    .option("--json", "print JSON Lines")
    .addOption(dataOption())
    .action(async ({ data, json }: { data: string; json?: boolean }) => {
      const found = (await withClient(data, signal, (client) => client.buckets.list({ signal }))).buckets;
      if (found.length === 0) console.error('No buckets yet. Add one with "rewardline buckets add NAME".');
      else printRecords(found, COLUMNS, json);
    });
  buckets
    .command("remove")
    .description("forget a bucket's credentials")
    .argument("<name>", "as in s3://NAME/", bucketName)
    .addOption(dataOption())
    .action(async (name: string, { data }: { data: string }) => {
      await withClient(data, signal, (client) => client.buckets.remove(name, { signal }));
    });
  return buckets;
}
