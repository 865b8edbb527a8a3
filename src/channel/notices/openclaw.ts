// Hands a notice to OpenClaw's own command line, which knows its gateway and its token.

import { abortAfter } from "../../base/async.js";
import { fail } from "../../base/error.js";
import { openclawConfigFile, openclawState } from "../../base/openclaw.js";
import { MINUTE_MS } from "../../base/time.js";
import { locateCommand } from "../../runner/locate.js";
import { execute, inheritedEnv } from "../../sandbox/execute.js";
import { inRunFolder } from "../../sandbox/folder.js";
import type { OpenclawTarget } from "../../settings/types.js";

const CHAT = /^([a-z][\w-]*):([^\s-]\S*)$/;
const CALL_MS = 2 * MINUTE_MS;
const CEILINGS = { maxOutputBytes: 1e6, maxRunMemoryBytes: 2e9, maxRunProcesses: 256, maxRunDiskBytes: 2e9 };

export function openclawTarget(to: string): OpenclawTarget {
  if (to !== "agent" && !CHAT.test(to)) fail("openclaw_target_invalid", { value: to });
  const { program } = locateCommand("openclaw", []);
  return { to, program, stateDir: openclawState(), configFile: openclawConfigFile() };
}

export function tellOpenclaw(target: OpenclawTarget, text: string, stop: AbortSignal): Promise<void> {
  const { to, program, stateDir, configFile } = target;
  const [, channel, chat] = CHAT.exec(to) ?? [];
  const args =
    channel && chat
      ? ["message", "send", "--channel", channel, "--target", chat, "--message", text, "--json"]
      : ["system", "event", "--text", text, "--mode", "now", "--json"];
  const names = Object.keys(process.env).filter((name) => /^(OPENCLAW_\w+|HOME|USERPROFILE)$/.test(name));
  const env = { ...inheritedEnv(names), OPENCLAW_STATE_DIR: stateDir, OPENCLAW_CONFIG_PATH: configFile };
  return inRunFolder(async (folder) => {
    const signal = abortAfter(stop, CALL_MS);
    // A notice holds no words of a peer's, and needs the owner's whole OpenClaw, so it has no sandbox.
    const launch = { program, args, env, input: "", folder, policy: null };
    const { status, stdout, stderr } = await execute(launch, CEILINGS, signal);
    if (status !== 0) fail("agent_failed", { program, status, detail: stderr || stdout.toString().trim() });
  });
}
