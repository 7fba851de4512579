import { expect, test } from "vitest";
import { burst } from "../../bench/burst.ts";
import { Rewardline } from "../../cli/client/index.ts";
import { checkpoint } from "../support/checkpoints.ts";
import { KEY, startPlatform } from "../support/platform.ts";

const { url } = await startPlatform();

test.for(["math", checkpoint("bert")])(
  "2,000 OpenRLHF calls at once, each on a new connection, get the rewards of /v1/score from %s",
  { timeout: 300_000 },
  async (scorer) => {
    const route = `${url}/openrlhf/get_reward?${new URLSearchParams({ scorer, key: KEY })}`;
    const { waitSeconds, wrong } = await burst(route, new Rewardline({ url, key: KEY }), scorer, 2000);
    expect({ answered: waitSeconds.length, wrong }).toEqual({ answered: 2000, wrong: 0 });
  },
);
