// A run's report.

import { z } from "zod";
import { component, flag, json, loose, maybeNumber, maybeText, number, object, text, texts, time } from "./common.js";
import { runStatus, stepStatus } from "./run.js";

export type Agent = z.infer<typeof agent>;
const agent = object({ id: text, name: text });

const credit = {
  stepId: text,
  /** Null if nobody or several were given the step, if the owner supplied its result, or if the vendors are left out. */
  agent: agent.nullable(),
  byHand: flag,
};

/** Null unless a person was asked. The answer is the content. */
const question = object({ text, answeredBy: z.enum(["owner", "customer", "default"]).nullable() }).nullable();

export type ReportItem = z.infer<typeof item>;
const item = object({
  ...credit,
  /** The item itself if it is a text or a number, and otherwise the field that names it. */
  name: text,
  status: stepStatus,
  question,
});

export type ReportSection = z.infer<typeof section>;
const section = object({
  ...credit,
  title: text,
  /** The output, or those of its fields that the section names. A list has an entry for each item, which is null if that has none. */
  content: json,
  /** Why there is no content. A list that has not completed may have some all the same. */
  missing: maybeText,
  question,
  /** Null unless it is a list whose items were run. They are in the order of the content. */
  items: z.array(item).nullable(),
  /** The steps whose files it was given, or `run`. */
  filesFrom: texts,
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

export type ReportFile = z.infer<typeof file>;
const file = component("RunFile", {
  name: text,
  /** The name with a number, if an earlier file of the run has it too. It is saved under this one. */
  uniqueName: text,
  sizeBytes: number,
  sha256: text,
  /** The step or the item that made it. Null if the run was given it. */
  stepId: maybeText,
  /** Its media type, if its content is that of a picture. */
  pictureType: maybeText,
});
export const runFiles = component("RunFiles", { files: z.array(file) });

/** One agent's go at a task. A retry, a move to another agent and a redo each begin another. */
export type ChainTry = z.infer<typeof attempt>;
const attempt = object({
  /** The step, or its item. */
  stepId: text,
  taskId: text,
  agent: agent.nullable(),
  status: z.enum(["pending", "dispatched", "running", "completed", "failed", "timeout", "rejected", "cancelled"]),
  /** It gave a result that the report does not use, since the work was done again or is no longer wanted. */
  superseded: flag,
  /** From when it was sent. */
  seconds: number,
  paid: number,
  tokens: maybeNumber,
});

export type ChainLink = z.infer<typeof link>;
const link = object({
  ...credit,
  needs: texts,
  taskId: maybeText,
  status: stepStatus,
  /** From its latest start to its end. */
  seconds: maybeNumber,
  /** Of all its tries. */
  workSeconds: number,
  /** For all its tries, in AgentToken. */
  paid: number,
  /** Of all its tries, as the agents have billed or reported them. */
  tokens: maybeNumber,
  /** With those of its items. */
  tries: z.array(attempt),
});

/** Whether it has these. */
const shows = object({ chain: flag, vendors: flag });

export type Report = z.infer<typeof report>;
export const report = component("Report", {
  runId: text,
  title: text,
  request: maybeText,
  customerId: maybeText,
  status: runStatus,
  partial: flag,
  /** What is missing from it, each in a sentence. */
  gaps: texts,
  /** What to call the fields of outputs. */
  labels: z.record(text, text),
  sections: z.array(section),
  sources: z.array(source),
  files: z.array(file),
  /** Empty if it is left out. */
  chain: z.array(link),
  shows,
  startedAt: time,
  endedAt: time.nullable(),
  seconds: number,
  /** `paid`, `tokens` and `workSeconds` are the sums over every try, whether or not the chain is shown. */
  cost: object({ paid: number, held: number, budget: number, tokens: maybeNumber, workSeconds: number }),
});

/** A string is plain text, in which a line feed breaks the line. */
export type Span =
  | string
  | { kind: "strong" | "emphasis" | "struck"; spans: Span[] }
  | { kind: "code"; text: string }
  /** Its URL is http, https or mailto. */
  | { kind: "link"; url: string; spans: Span[] }
  /** One of the run's files. */
  | { kind: "picture"; sha256: string; name: string; alt: string }
  | { kind: "cite"; number: number };

/** `spans` has the same text with its marks, if it has any. */
export interface Marked {
  text: string;
  spans?: Span[];
}

export interface Item extends Marked {
  lead: string | null;
  /** The numbers of its sources. */
  cites: number[];
  /** What stands under it: a list of bullets, or anything else. */
  items: Item[];
  blocks?: Block[];
}

export type Align = "left" | "center" | "right";

export interface Table {
  kind: "table";
  /** The first is the head. */
  rows: string[][];
  /** The same cells with their marks, if any has some. */
  spans?: Span[][][];
  align: Align[];
  /** It is the report's own, and its last row adds up the others. */
  hasTotal?: boolean;
}

export type Block =
  | ({ kind: "title" | "subtitle" | "heading" | "text" | "aside" | "warning" } & Marked)
  /** The title is of level 1, and a heading of level 2. */
  | ({ kind: "subheading"; level: number } & Marked)
  /** With `start`, it is numbered. */
  | { kind: "list"; items: Item[]; start?: number }
  | { kind: "quote"; blocks: Block[] }
  | { kind: "code"; text: string }
  | { kind: "rule" }
  | { kind: "sources"; sources: CaptionedSource[] }
  | Table;

/** The caption stands before the location. */
export type CaptionedSource = CitedSource & { caption: string };

export type Outline = z.infer<typeof outline>;
export const outline = component("Outline", {
  title: text,
  blocks: z.array(loose<Block>(z.looseObject({ kind: text }))),
  /** Those that the blocks show. Each has a `data:` URL if that was asked for. */
  pictures: z.array(object({ sha256: text, url: maybeText })),
  files: z.array(file),
  shows,
});
