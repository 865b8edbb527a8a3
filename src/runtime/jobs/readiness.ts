// What keeps a runner from starting safely. Only the owner can mend these, so a task waits for that and does not fail.

import { type Problem, type ProblemCode, problem, problemOf } from "../../base/error.js";
import type { Runner } from "../../runner/runner.js";
import { whyNoSandbox } from "../../sandbox/probe.js";
import type { RunnerConfig } from "../../settings/types.js";

const WAITS_FOR_OWNER: ProblemCode[] = ["model_key_needs_tls", "grant_in_node_folder", "login_helper_writable"];

/** Null if nothing does. A document is read in a sandbox, whatever the runner is. */
export async function obstacleTo(
  config: RunnerConfig,
  loading: Promise<Runner>,
  hasDocuments: boolean,
): Promise<Problem | null> {
  try {
    if ((await loading).reach) return await whyNoSandbox();
    const lacking = hasDocuments && config.sandbox !== false ? await whyNoSandbox() : null;
    return lacking && { ...lacking, within: problem("documents_wait") };
  } catch (error) {
    const why = problemOf(error);
    return WAITS_FOR_OWNER.includes(why.code) ? why : null;
  }
}
