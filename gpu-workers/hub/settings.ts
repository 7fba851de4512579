import { homedir } from "node:os";
import { join, resolve } from "node:path";

export type Environment = Record<string, string | undefined>;

export interface Settings {
  endpoint: string;
  cache: string;
  /** Where huggingface_hub has other libraries keep their files. */
  assets: string;
  offline: boolean;
  token: string | undefined;
  token_file: string;
  proxies: { httpProxy: string; httpsProxy: string; noProxy: string };
}

/** Reads the variables in huggingface_hub's order of precedence. An empty variable counts as unset. */
export function readHubSettings(env: Environment): Settings {
  const home = expand(env.HF_HOME || join(env.XDG_CACHE_HOME || "~/.cache", "huggingface"));
  return {
    endpoint: (env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, ""),
    cache: expand(env.HF_HUB_CACHE || env.HUGGINGFACE_HUB_CACHE || join(home, "hub")),
    assets: expand(env.HF_ASSETS_CACHE || join(home, "assets")),
    offline: /^(1|true|yes|on)$/i.test(env.HF_HUB_OFFLINE ?? ""),
    token: env.HF_TOKEN?.trim() || undefined,
    token_file: expand(env.HF_TOKEN_PATH || join(home, "token")),
    proxies: {
      httpProxy: env.http_proxy || env.HTTP_PROXY || "",
      httpsProxy: env.https_proxy || env.HTTPS_PROXY || "",
      noProxy: env.no_proxy || env.NO_PROXY || "",
    },
  };
}

function expand(path: string): string {
  return resolve(path.replace(/^~(?=$|[/\\])/, () => homedir()));
}
