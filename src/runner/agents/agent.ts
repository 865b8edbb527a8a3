// Runs an agent's own command line for one turn: the task as a prompt on standard input, the reply in its own JSON.

import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fail, type Problem, problem } from "../../base/error.js";
import { proxySecrets } from "../../base/net/proxy.js";
import { decodeText, withoutSecrets } from "../../base/text.js";
import type { TokenCounts } from "../../billing/types.js";
import { filesAsText } from "../../file/files.js";
import { execute, inheritedEnv } from "../../sandbox/execute.js";
import { inRunFolder } from "../../sandbox/folder.js";
import type { Env } from "../../sandbox/types.js";
import type { ProgramConfig } from "../../settings/types.js";
import { ceilingsOf, networkEnv } from "../command.js";
import { collectOutputFiles, writeHistoryFiles, writeInputFiles } from "../files.js";
import { historyAsText } from "../history.js";
import type { MeterAccess, Upstream } from "../meter/meter.js";
import { policyOf, reachOf } from "../reach.js";
import {
  instructionFor,
  RunFailed,
  type RunLimits,
  type Runner,
  type RunnerJob,
  textOf,
  type Work,
} from "../runner.js";
import { checkUnwritable, type Helper, printedBy } from "./helper.js";
import { grantsFor, type LoginPart, linkLogin } from "./login.js";
import { pastProxies, type TaskServer, taskServerOf } from "./task-server.js";

/** Where an agent with no sandbox finds its owner's login. */
const HOME_VARIABLES = ["HOME", "USER", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME"];
const SECRET_VARIABLE = /KEY|TOKEN|SECRET|PASS|HEADER|PROXY/i;
const MAX_LISTING_BYTES = 20_000_000;

interface Invocation {
  args: string[];
  /** A variable that is undefined here is unset. */
  env?: Env;
}

export interface Turn {
  job: RunnerJob;
  meter: MeterAccess | null;
  /** Null unless the task may hire. */
  server: TaskServer | null;
  /** Writes a file that the agent's tools cannot reach, and gives its path. `home/` is the agent's home folder. */
  writePrivate(name: string, text: string): Promise<string>;
  cwd: string;
  /** Starts the program without the task, in the same sandbox, and gives what it prints. */
  askAgent(start: Invocation): Promise<string>;
  askHelper(helper: Helper): Promise<string>;
}

export interface AgentOutput {
  text: string | null;
  counts: TokenCounts | null;
  /** The agent's own words, if it failed. */
  failure: string | null;
  /** A tool that it has used, though it should not have had it. */
  forbiddenTool?: string;
}

export interface Agent {
  /** With no sandbox it gets the owner's home folder, since it takes nothing from there into its prompt. */
  mayUseOwnersHome?: boolean;
  /** Replaces the arguments that the owner has given. */
  ownersArgs?: string[];
  /** What its own home folder and its sandbox must have of the owner's login. */
  login(): LoginPart[];
  /** All that it may give to `askHelper`. */
  helpers?: Helper[];
  /** Present if it gets the tools that the owner has granted to the task's peer. Says whether one can open a file. */
  opensFilesWith?(tool: string): boolean;
  /** Keeps the prompt from being read as anything but text. */
  quote?(prompt: string): string;
  prepare(turn: Turn): Promise<Invocation>;
  /** Null if this is not the output that it documents. */
  read(stdout: string, stderr: string, job: RunnerJob): AgentOutput | null;
  /** Why its reply must not go out, by what it has left in its home folder. */
  objectionTo?(home: string): Promise<Problem | null>;
}

const TOOLS_NOTE =
  "The task's files are in the folder files, and those of any earlier tasks in history. What you leave in the folder out goes back with your reply.";

const HIRING_NOTE =
  "With your tools you may hire other agents for parts of the task, out of its budget. Hire only for what you cannot do as well yourself, and leave enough to finish.";

function secretsIn(env: Env): string[] {
  return Object.entries(env).flatMap(([name, value]) => (value && SECRET_VARIABLE.test(name) ? value : []));
}

export function agentRunner(agent: Agent, config: ProgramConfig, upstream: Upstream | null, limits: RunLimits): Runner {
  const { program } = config;
  // Behind the meter it needs no login, and must not find one that would lead it past the meter.
  const isUnconfined = !upstream && config.sandbox === false;
  const usesOwnersHome = isUnconfined && agent.mayUseOwnersHome;
  const login = upstream || usesOwnersHome ? [] : agent.login();
  const reach = reachOf(config, limits.nodeFolder, upstream !== null, grantsFor(login));
  for (const helper of agent.helpers ?? [])
    checkUnwritable(helper, [...(config.write ?? []), ...(limits.othersWrite ?? [])]);
  const opensFiles = ({ tools = [] }: RunnerJob): boolean => tools.some((tool) => agent.opensFilesWith?.(tool));
  const work: Work = (job, signal, { meter, openPort }) =>
    inRunFolder(async (folder) => {
      const [cwd, home, ceilings] = [folder.work, join(folder.root, "home"), ceilingsOf(limits)];
      await mkdir(home);
      const saveRenewedTokens = await linkLogin(login, home);
      const hasTools = Boolean(agent.opensFilesWith && job.tools);
      // Agents read files such as AGENTS.md as their owner's word, so one without tools finds none of the peer's.
      if (hasTools) await Promise.all([writeInputFiles(cwd, job.files), writeHistoryFiles(cwd, job.history ?? [])]);
      const writePrivate: Turn["writePrivate"] = async (name, text) => {
        const path = join(folder.root, name);
        await mkdir(dirname(path), { recursive: true });
        await writeFile(path, text, { mode: 0o600 });
        return path;
      };
      const server = job.mayHire ? taskServerOf(await openPort(limits), job) : null;
      const ownHome = { HOME: home, USERPROFILE: home };
      const run = async (own: Invocation, input: string, maxOutputBytes: number) => {
        const env = {
          ...networkEnv(config, meter),
          // On macOS, a login in the keychain is filed under the user's name.
          ...inheritedEnv(isUnconfined ? HOME_VARIABLES : meter ? [] : ["USER"]),
          ...(!usesOwnersHome && ownHome),
          ...inheritedEnv(config.env),
          ...own.env,
          ...(!agent.mayUseOwnersHome && ownHome),
        };
        if (server) Object.assign(env, pastProxies(server, env));
        const args = [...(agent.ownersArgs ?? config.args), ...own.args];
        const launch = { program, args, env, input, folder, policy: policyOf(config, reach, limits.nodeFolder, meter) };
        const exit = await execute(launch, { ...ceilings, maxOutputBytes }, signal).finally(saveRenewedTokens);
        const stdout = decodeText(exit.stdout);
        const reply = agent.read(stdout, exit.stderr, job);
        if (exit.status === 0 && typeof reply?.failure !== "string") return { stdout, reply };
        // A provider quotes a key that it refuses.
        const secrets = [...secretsIn(env), ...proxySecrets(), ...(server ? [server.key] : [])];
        const detail = withoutSecrets(reply?.failure || exit.stderr, secrets);
        throw new RunFailed(problem("agent_failed", { program, status: exit.status, detail }), reply?.counts ?? null);
      };
      const own = await agent.prepare({
        job,
        meter,
        server,
        writePrivate,
        cwd,
        askAgent: async (start) => (await run(start, "", MAX_LISTING_BYTES)).stdout,
        askHelper: (helper) => printedBy(helper, ceilings, signal),
      });
      // Our sentence comes first, so that a task which starts with a slash is no command.
      const before = [
        instructionFor(job),
        hasTools && TOOLS_NOTE,
        server && HIRING_NOTE,
        job.history && historyAsText(job.history),
      ];
      const prompt = [...before.filter(Boolean), textOf(job), ...filesAsText(job.files)].join("\n\n");
      const { reply } = await run(own, agent.quote?.(prompt) ?? prompt, ceilings.maxOutputBytes);
      if (!reply) return fail("agent_output_unknown", { program });
      const { text, counts, forbiddenTool: tool } = reply;
      const objection = tool ? problem("agent_used_tool", { program, tool }) : await agent.objectionTo?.(home);
      if (objection) throw new RunFailed(objection, counts);
      const files = hasTools ? await collectOutputFiles(cwd, null, limits.maxFileBytes) : [];
      if (!text?.trim() && files.length === 0) throw new RunFailed(problem("result_empty"), counts);
      return { result: text ?? "", usage: counts, files };
    });
  return { work, upstream, reach, opensFiles };
}
