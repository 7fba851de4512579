import type { OpenBucket } from "../../shared/schemas/buckets.ts";
import { endpointDispatcher } from "../endpoints/addresses.ts";
import type * as Sdk from "./sdk.ts";
import { DEFAULT_PATIENCE, Transport } from "./transport.ts";

export interface Connection {
  bucket: OpenBucket;
  sdk: typeof Sdk;
  client: Sdk.S3Client;
}

/** Every setting that the SDK would otherwise look for in AWS_* variables, ~/.aws or an instance's metadata. */
const OWN_SETTINGS = {
  authSchemePreference: [] as string[],
  defaultsMode: "standard",
  disableS3ExpressSessionAuth: true,
  ignoreConfiguredEndpointUrls: true,
  maxAttempts: 4,
  // R2 and other compatible stores refuse the checksums that the SDK adds by default.
  requestChecksumCalculation: "WHEN_REQUIRED",
  responseChecksumValidation: "WHEN_REQUIRED",
  retryMode: "standard",
  sigv4aSigningRegionSet: [] as string[],
  useArnRegion: false,
  useDualstackEndpoint: false,
  useFipsEndpoint: false,
  userAgentAppId: "rewardline",
} as const;

/** Runs `work` with a client that has this bucket's stored credentials, and no others. */
export async function connected<Value>(
  bucket: OpenBucket,
  allowsPrivate: boolean,
  work: (connection: Connection) => Promise<Value>,
  patience = DEFAULT_PATIENCE,
): Promise<Value> {
  const [sdk, dispatcher] = await Promise.all([import("./sdk.ts"), endpointDispatcher(allowsPrivate)]);
  const client = new sdk.S3Client({
    ...OWN_SETTINGS,
    region: bucket.region,
    endpoint: bucket.endpoint ?? undefined,
    forcePathStyle: bucket.endpoint !== null,
    credentials: {
      accessKeyId: bucket.access_key_id,
      secretAccessKey: bucket.secret_access_key,
      sessionToken: bucket.session_token,
    },
    requestHandler: new Transport(dispatcher, patience),
    // undici refuses to send it.
    expectContinueHeader: false,
  });
  try {
    return await work({ bucket, sdk, client });
  } finally {
    await dispatcher.destroy();
  }
}
