// Schedules, and what became of their times.

import { z } from "zod";
import type { Priority, Status } from "../../task/types.js";
import {
  component,
  explanations,
  flag,
  json,
  jsonObject,
  loose,
  maybeExplanation,
  maybeNumber,
  maybeText,
  number,
  object,
  text,
  texts,
  time,
} from "./common.js";

export type ScheduleEntry = z.infer<typeof scheduleEntry>;
const scheduleEntry = component("ScheduleEntry", {
  outcome: loose<"started" | "skipped" | "failed">(),
  /** When it was dealt with. */
  at: time,
  /** The time that was due. Null for a start by hand. */
  dueAt: time.nullable(),
  /** Times in a row that were skipped, or failed, for one reason share an entry. These are how many, and the last. */
  count: number,
  lastDueAt: time.nullable(),
  /** How many earlier times passed while no process was working. Of a cron expression's, at most 5,000 are counted. */
  missed: number,
  /** What it started, or what had yet to end. */
  runId: maybeText,
  taskId: maybeText,
  /** How what it started is doing now. */
  status: loose<Status>().nullable(),
  problem: maybeExplanation,
});

export type ScheduleLine = z.infer<typeof scheduleLine>;
export const scheduleLine = component("ScheduleLine", {
  name: text,
  /** One that is `failing` goes on, but its last start failed. */
  status: loose<"active" | "paused" | "failing">(),
  cron: maybeText,
  every: maybeText,
  /** The time zone of `cron`, and of a run's date. */
  tz: text,
  kind: loose<"workflow" | "task">(),
  title: text,
  customerId: maybeText,
  createdAt: time,
  /** Null while it is paused, and in the past while nothing is serving the node. */
  nextAt: time.nullable(),
  /** The next five. */
  nextTimes: z.array(time),
  last: scheduleEntry.nullable(),
  /** Why its last start failed. */
  problem: maybeExplanation,
});

export type ScheduleView = z.infer<typeof schedule>;
export const schedule = component("Schedule", {
  ...scheduleLine.shape,
  /** The text as it was when the schedule was added. */
  workflow: object({ file: text, text, parameters: jsonObject, manual: flag }).nullable(),
  task: object({
    /** Null if a peer is chosen each time. */
    peerId: maybeText,
    peerName: maybeText,
    capability: maybeText,
    description: text,
    requirements: texts,
    input: json,
    outputFormat: text,
    priority: loose<Priority>(),
    review: flag,
    allowSubtasks: flag,
  }).nullable(),
  files: z.array(object({ name: text, sizeBytes: number })),
  /** For each start, in AgentToken. Null leaves it to the workflow. */
  budget: maybeNumber,
  /** A duration, from each start. */
  deadline: maybeText,
  /** The latest 30 entries, newest first. */
  history: z.array(scheduleEntry),
  warnings: explanations,
});

export type ScheduleStart = z.infer<typeof scheduleStart>;
export const scheduleStart = component("ScheduleStart", {
  name: text,
  runId: maybeText,
  taskId: maybeText,
  warnings: explanations,
});

export const removedSchedule = object({ name: text });
