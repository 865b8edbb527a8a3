// A run's report.

import { z } from "zod";
import { component, flag, json, loose, maybeNumber, maybeText, number, object, text, texts, time } from "./common.js";
import { runStatus, stepStatus } from "./run.js";

const credit = {
  stepId: text,
  /** Null if nobody was given the step, or the owner supplied its result. */
  agent: object({ id: text, name: text }).nullable(),
  byHand: flag,
};

export type ReportSection = z.infer<typeof section>;
const section = object({
  ...credit,
  title: text,
  /** The output, or those of its fields that the section names. */
  content: json,
  /** Why there is no content. */
  missing: maybeText,
});

export type CitedSource = z.infer<typeof source>;
const source = object({
  number,
  /** A URL, or whatever else its agent finds it by. */
  location: text,
  title: maybeText,
  date: maybeText,
  note: maybeText,
  /** The steps that cite it. */
  steps: texts,
});

export type ChainLink = z.infer<typeof link>;
const link = object({
  ...credit,
  needs: texts,
  taskId: maybeText,
  status: stepStatus,
  seconds: maybeNumber,
  /** For all of its tasks, in AgentToken. */
  paid: number,
  /** As its agent has billed or reported them. */
  tokens: maybeNumber,
});

export type Report = z.infer<typeof report>;
export const report = component("Report", {
  runId: text,
  title: text,
  request: maybeText,
  status: runStatus,
  partial: flag,
  /** What is missing from it, each in a sentence. */
  gaps: texts,
  /** What to call the fields of outputs. */
  labels: z.record(text, text),
  sections: z.array(section),
  sources: z.array(source),
  chain: z.array(link),
  startedAt: time,
  endedAt: time.nullable(),
  seconds: number,
  cost: object({ paid: number, held: number, budget: number, tokens: maybeNumber }),
});

export interface Item {
  lead: string | null;
  text: string;
  /** The numbers of its sources. */
  cites: number[];
  items: Item[];
}

export type Block =
  | { kind: "title" | "heading" | "subheading" | "text" | "aside" | "warning"; text: string }
  | { kind: "list"; items: Item[] }
  | { kind: "sources"; sources: CitedSource[] }
  | { kind: "table"; rows: string[][] };

export const outline = component("Outline", {
  title: text,
  blocks: z.array(loose<Block>(z.looseObject({ kind: text }))),
});
