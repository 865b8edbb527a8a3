// A run's report as data, which is also its JSON form.

import { asText, DEFAULT_JSON_LIMITS, type Json } from "../../base/json.js";
import { lengthLimit } from "../references.js";
import type { RunStatus, StepStatus } from "../types.js";
import type { CitedSource } from "./sources.js";

export interface Agent {
  id: string;
  name: string;
}

export interface ReportSection {
  title: string;
  stepId: string;
  /** Null if nobody was given the step, or the owner supplied its result. */
  agent: Agent | null;
  byHand: boolean;
  /** The output, or those of its fields that the section names. */
  content: Json;
  /** Why there is no content. */
  missing: string | null;
}

export interface Link {
  stepId: string;
  needs: string[];
  taskId: string | null;
  agent: Agent | null;
  byHand: boolean;
  status: StepStatus;
  seconds: number | null;
  /** For all of its tasks, in AgentToken. */
  paid: number;
  /** As its agent has billed or reported them. */
  tokens: number | null;
}

export interface Report {
  runId: string;
  title: string;
  request: string | null;
  status: RunStatus;
  partial: boolean;
  /** What is missing from it, each in a sentence. */
  gaps: string[];
  sections: ReportSection[];
  /** What to call the fields of outputs. */
  labels: Record<string, string>;
  sources: CitedSource[];
  chain: Link[];
  startedAt: string;
  endedAt: string | null;
  seconds: number;
  cost: { paid: number; held: number; budget: number; tokens: number | null };
}

/** Sections may show an output more than once. All that they repeat must fit in one message. */
export function checkRepeats(sections: ReportSection[], outputs: { output: Json | undefined }[]): void {
  const once = outputs.reduce((sum, { output = null }) => sum + asText(output).length, 0);
  const count = lengthLimit(once + DEFAULT_JSON_LIMITS.maxMessageBytes, "workflow_too_large");
  for (const { content } of sections) count(asText(content).length);
}
