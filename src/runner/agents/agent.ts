// Runs an agent's own command line for one turn: the task as a prompt on standard input, the reply in its own JSON.

import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { NodeError, problem } from "../../base/error.js";
import { decodeText } from "../../base/text.js";
import type { TokenCounts } from "../../billing/types.js";
import { filesAsText } from "../../file/files.js";
import { execute, passed } from "../../sandbox/execute.js";
import { inRunFolder } from "../../sandbox/folder.js";
import type { Env } from "../../sandbox/types.js";
import type { ProgramConfig } from "../../settings/types.js";
import { ceilingsOf } from "../command.js";
import { gather, layOut } from "../files.js";
import type { MeterAccess, Upstream } from "../meter/meter.js";
import { policyOf, reachOf } from "../reach.js";
import { instructionFor, type Job, RunFailed, type RunLimits, type Runner, textOf, type Work } from "../runner.js";
import { bringIn, grantsFor, type LoginPart, takeBack } from "./login.js";

/** Where an agent with no sandbox finds its owner's login. */
const HOME_VARIABLES = ["HOME", "USER", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME"];

export interface Turn {
  job: Job;
  meter: MeterAccess | null;
  /** Writes a file that the agent's tools cannot reach, and gives its path. */
  keep(name: string, text: string): Promise<string>;
  cwd: string;
}

export interface Reply {
  text: string | null;
  counts: TokenCounts | null;
  /** The agent's own words, if it failed. */
  failure: string | null;
}

export interface Agent {
  /** Its further variables that lead to the owner's login. */
  homeVariables: string[];
  /** What a sandbox has to let in for that login. */
  login(): LoginPart[];
  /** Present if it gets the tools that the owner has granted to the task's peer. Says whether one can open a file. */
  opensFilesWith?(tool: string): boolean;
  /** Keeps the prompt from being read as anything but text. */
  quote?(prompt: string): string;
  prepare(turn: Turn): Promise<{ args: string[]; env?: Env }>;
  /** Null if this is not the output that it documents. */
  read(stdout: string): Reply | null;
}

const TOOLS_NOTE =
  "The task's files are in the folder files. What you leave in the folder out goes back with your reply.";

export function agentRunner(agent: Agent, config: ProgramConfig, upstream: Upstream | null, limits: RunLimits): Runner {
  const { program, args } = config;
  // Behind the meter it needs no login, and must not find one that would lead it past the meter.
  const isAtHome = !upstream && config.sandbox === false;
  const login = upstream || isAtHome ? [] : agent.login();
  const reach = reachOf(config, limits.nodeFolder, upstream !== null, grantsFor(login));
  const opensFiles = ({ tools = [] }: Job): boolean => tools.some((tool) => agent.opensFilesWith?.(tool));
  const work: Work = (job, signal, meter) =>
    inRunFolder(async (folder) => {
      const [cwd, home] = [folder.work, join(folder.root, "home")];
      await mkdir(home);
      await bringIn(login, home);
      const hasTools = Boolean(agent.opensFilesWith && job.tools);
      // Agents read files such as AGENTS.md as their owner's word, so one without tools finds none of the peer's.
      if (hasTools) await layOut(cwd, job.files);
      const keep = async (name: string, text: string): Promise<string> => {
        await writeFile(join(folder.root, name), text, { mode: 0o600 });
        return join(folder.root, name);
      };
      const own = await agent.prepare({ job, meter, keep, cwd });
      // On macOS, a login in the keychain is filed under the user's name.
      const place = isAtHome
        ? passed([...HOME_VARIABLES, ...agent.homeVariables])
        : { HOME: home, USERPROFILE: home, ...(!meter && passed(["USER"])) };
      const env = { ...place, ...passed(config.env), ...own.env };
      // Our sentence comes first, so that a task which starts with a slash is no command.
      const parts = [instructionFor(job), ...(hasTools ? [TOOLS_NOTE] : []), textOf(job), ...filesAsText(job.files)];
      const input = agent.quote?.(parts.join("\n\n")) ?? parts.join("\n\n");
      const policy = policyOf(config, reach, limits.nodeFolder, meter);
      const launch = { program, args: [...args, ...own.args], env, input, folder, policy };
      const { status, stdout, stderr } = await execute(launch, ceilingsOf(limits), signal).finally(() =>
        takeBack(login, home),
      );
      const reply = agent.read(decodeText(stdout));
      if (!reply && status === 0) throw new NodeError(problem("agent_output_unknown", { program }));
      if (!reply?.text?.trim() || reply.failure !== null || status !== 0) {
        const isEmpty = status === 0 && reply?.failure === null;
        const why = problem("agent_failed", { program, status, detail: reply?.failure || stderr });
        throw new RunFailed(isEmpty ? problem("result_empty") : why, reply?.counts ?? null);
      }
      const files = hasTools ? await gather(cwd, null, limits.maxFileBytes) : [];
      return { result: reply.text, usage: reply.counts, files };
    });
  return { work, upstream, reach, opensFiles };
}
