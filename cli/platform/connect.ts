import { setTimeout as sleep } from "node:timers/promises";
import { DEVICE_CHOICES, type DeviceChoice } from "../../shared/worker-options.ts";
import { Rewardline } from "../client/index.ts";
import { checkKey } from "../client/transport.ts";
import { DataFolder, newKey } from "./data-folder.ts";
import { DEFAULT_WORKER } from "./defaults.ts";
import { launch } from "./launch.ts";

const POLL_MS = 100;

export function keyFromEnvironment(): string | undefined {
  const key = process.env.REWARDLINE_API_KEY?.trim() || undefined;
  checkKey(key, "REWARDLINE_API_KEY");
  return key;
}

function deviceFromEnvironment(): DeviceChoice {
  const asked = process.env.REWARDLINE_DEVICE || "auto";
  const device = DEVICE_CHOICES.find((choice) => choice === asked);
  if (!device) throw new Error(`REWARDLINE_DEVICE must be one of ${DEVICE_CHOICES.join(", ")}.`);
  return device;
}

/** Runs `use` against REWARDLINE_URL, or the platform that owns the data folder, or one started for the purpose. */
export async function withClient<Done>(
  dataPath: string,
  signal: AbortSignal,
  use: (client: Rewardline, isEmbedded: boolean) => Promise<Done>,
): Promise<Done> {
  const key = keyFromEnvironment();
  if (process.env.REWARDLINE_URL) {
    if (!key) throw new Error("REWARDLINE_URL is set, so REWARDLINE_API_KEY must be set too.");
    return use(new Rewardline(), false);
  }
  const folder = new DataFolder(dataPath);
  for (let polls = 0; !folder.tryOwn(); polls++) {
    const url = folder.publishedUrl();
    if (url) return use(new Rewardline({ url, key: key ?? folder.storedKey() }), false);
    // An embedded platform ends with its command, so it is waited for and not shared.
    if (polls === 10) console.error(`Waiting for another command to finish with ${folder.path}.`);
    await sleep(POLL_MS, undefined, { signal });
  }
  try {
    const ownKey = newKey();
    const worker = { ...DEFAULT_WORKER, device: deviceFromEnvironment() };
    const platform = await launch({ folder, key: ownKey, host: "127.0.0.1", port: 0, worker });
    try {
      await platform.ready;
      return await use(new Rewardline({ url: platform.url, key: ownKey }), true);
    } finally {
      await platform.stop();
    }
  } finally {
    folder.disown();
  }
}
