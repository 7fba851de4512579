import { messageOf } from "../../shared/errors.ts";
import type { Grouping } from "../../shared/file-protocol.ts";
import { scanJson } from "../../shared/json.ts";
import { formatBytes, formatCount, LIMITS, MIB } from "../../shared/limits.ts";
import { Bundle, joining } from "./bundle.ts";
import type { Member } from "./regroup.ts";

/** Where nothing depends on the whole group, a larger one is cut. */
const CUT = { completions: 2048, bytes: MIB };
const MOST = { completions: LIMITS.requestCompletions, bytes: LIMITS.requestBytes };
const TOO_LARGE = `Its group is over the limit of ${formatCount(MOST.completions)} completions and ${formatBytes(MOST.bytes)}. Make it several groups.`;
const UNLIKE = "This scorer compares the completions of a group, and its rows differ in prompt, tools or reference.";

/** One bundle for each group, unless the group can be cut or has failed. Every row is in exactly one. */
export async function* bundlesOf(members: AsyncIterable<Member>, grouping: Grouping): AsyncGenerator<Bundle> {
  const staysWhole = grouping.has_advantage || grouping.is_scored_whole;
  let open: Bundle | undefined;
  let hasFailed = false;
  for await (const { group, row } of members) {
    if (open?.group !== group) hasFailed = false;
    const isCuttable = !staysWhole || hasFailed;
    if (open && (open.group !== group || (isCuttable && open.rowCount >= CUT.completions))) {
      yield checked(open, grouping);
      open = undefined;
    }
    open ??= new Bundle(group);
    if (!("group" in row) || hasFailed) {
      open.addBad(row, "problem" in row ? row.problem : TOO_LARGE);
      continue;
    }
    const next = joining(row, grouping);
    const exceeds = (bundle: Bundle, limit: typeof CUT): boolean =>
      bundle.completions + row.group.completions.length > limit.completions ||
      bundle.bytes + bundle.bytesToAdd(next) > limit.bytes;
    if (isCuttable && open.completions > 0 && exceeds(open, CUT)) {
      yield checked(open, grouping);
      open = new Bundle(group);
    }
    if (exceeds(open, MOST)) {
      open.fail(TOO_LARGE);
      open.addBad(row, TOO_LARGE);
      hasFailed = staysWhole;
    } else open.add(next, open.bytesToAdd(next));
  }
  if (open) yield checked(open, grouping);
}

function checked(bundle: Bundle, { is_scored_whole }: Grouping): Bundle {
  if (is_scored_whole && bundle.groupCount > 1) bundle.fail(UNLIKE);
  try {
    // The edge will parse it. A value takes at least two bytes.
    if (bundle.bytes > 2 * LIMITS.jsonValues) scanJson(JSON.stringify(bundle.groups));
  } catch (error) {
    bundle.fail(`Its group is too large. ${messageOf(error)}`);
  }
  return bundle;
}
