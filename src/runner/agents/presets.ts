// Claude Code, Codex and Gemini CLI. The owner's settings are read for each task, so a change of provider there counts here too.

import type { Preset, ProgramConfig } from "../../settings/types.js";
import { upstreamOf } from "../command.js";
import type { RunLimits, Runner } from "../runner.js";
import { type Agent, agentRunner } from "./agent.js";
import { claudeCode } from "./claude-code.js";
import { codex } from "./codex.js";
import { gemini } from "./gemini.js";

const AGENTS: Record<Preset, (config: ProgramConfig) => Agent> = { "claude-code": claudeCode, codex, gemini };

export function presetRunner(preset: Preset, config: ProgramConfig, key: string | null, limits: RunLimits): Runner {
  return agentRunner(AGENTS[preset](config), config, upstreamOf(config, key), limits);
}
