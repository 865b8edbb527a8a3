// The MCP server through which an agent hires, as its settings must describe it.

import { SECOND_MS } from "../../base/time.js";
import type { Env } from "../../sandbox/types.js";
import type { RunnerJob, TaskAccess } from "../runner.js";

/** Agents put it before each tool's name. Gemini CLI's policies cannot read one with an underscore. */
export const TASK_SERVER = "errandry";
/** A timer that is set to more than 2^31 ms, about 24 days, fires at once. Some agents add a margin of their own. */
const MAX_WAIT_SECONDS = 20 * 24 * 60 * 60;
/** The node ends the task at its deadline, which gives the clearer failure. */
const MARGIN_SECONDS = 60;

export interface TaskServer {
  url: string;
  key: string;
  headers: { Authorization: string };
  /** A hire returns only when its subtask has ended, which may be as late as the task's deadline. */
  timeoutSeconds: number;
}

export function taskServerOf({ url, key }: TaskAccess, { deadline }: RunnerJob): TaskServer {
  const leftSeconds = Math.max(Math.ceil((Date.parse(deadline) - Date.now()) / SECOND_MS), 0);
  const timeoutSeconds = Math.min(leftSeconds + MARGIN_SECONDS, MAX_WAIT_SECONDS);
  return { url: `${url}/mcp`, key, headers: { Authorization: `Bearer ${key}` }, timeoutSeconds };
}

/** A proxy that the agent's own settings name would get the key, and could not reach the server. */
export function pastProxies({ url }: TaskServer, env: Env): Env {
  const exempt = [env.no_proxy, env.NO_PROXY].flatMap((list) => list?.match(/[^\s,]+/g) ?? []);
  const direct = exempt.includes("*") ? "*" : [...new Set([...exempt, new URL(url).hostname])].join();
  return { no_proxy: direct, NO_PROXY: direct };
}
