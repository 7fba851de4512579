import { failedResult, orError, ResultError } from "../../shared/errors.ts";
import { fingerprintOf, refuseOtherFingerprint } from "../../shared/fingerprint.ts";
import type { Group } from "../../shared/schemas/group.ts";
import type { Answers, EndpointCall } from "../../shared/worker-protocol.ts";
import type { Endpoints } from "./endpoints.ts";
import { type Finish, Jobs } from "./jobs.ts";
import { judgeEach } from "./judge.ts";
import { judgeOptions, rubricOptions } from "./options.ts";
import { judgePairs } from "./pairwise.ts";
import { askRemote } from "./remote.ts";
import { judgeByRubric } from "./rubric.ts";

/** Goes up with any change to what an endpoint is sent, or to how its reply is read. */
const PROMPT_VERSION = 2;

interface Method {
  options: Record<string, unknown>;
  start(group: Group, jobs: Jobs): Finish;
}

function methodOf({ scorer, endpoint }: EndpointCall): Method {
  if (scorer.type === "remote") {
    return { options: scorer.options ?? {}, start: (group, jobs) => askRemote(group, scorer.options, jobs) };
  }
  if (scorer.type === "rubric") {
    const options = rubricOptions(scorer, endpoint.model);
    return { options, start: (group, jobs) => judgeByRubric(group, options, jobs) };
  }
  const options = judgeOptions(scorer, endpoint.model);
  return {
    options,
    start: (group, jobs) =>
      options.mode === "pairwise" ? judgePairs(group, options, jobs) : judgeEach(group, options, jobs),
  };
}

export async function scoreByEndpoint(
  call: EndpointCall,
  endpoints: Endpoints,
  signal: AbortSignal,
): Promise<Answers["endpoint"]> {
  const { scorer, endpoint } = call;
  const { options, start } = methodOf(call);
  const fingerprint = await fingerprintOf([PROMPT_VERSION, scorer.type, endpoint.url, options]);
  refuseOtherFingerprint(fingerprint, call.expect_fingerprint);

  const jobs = new Jobs();
  const finishers = call.groups.map((group): Finish => {
    jobs.startGroup();
    const finish = orError(() => start(group, jobs));
    return finish instanceof ResultError
      ? () => ({ results: group.completions.map(() => failedResult(finish)), calls: [] })
      : finish;
  });
  await endpoints.withCaller(endpoint, signal, (caller) => jobs.run(caller));
  const groups = finishers.map((finish) => finish());
  return {
    scorer: { name: scorer.type, fingerprint, endpoint: endpoint.name, url: endpoint.url, options },
    results: groups.map(({ results }) => results),
    details: groups.map(({ details }) => details),
    counts: groups.map(({ calls }) => calls.map((endpoint_calls) => ({ endpoint_calls }))),
  };
}
