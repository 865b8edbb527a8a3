import type { Problem } from "../base/error.js";
import type { Micros } from "../billing/types.js";
import type { FileInfo } from "../file/types.js";
import type { Brief, Priority, RetryPolicy, TaskContext } from "../task/types.js";
import type { Parameters } from "../workflow/types.js";

/** An interval's times lie whole intervals from `anchorMs`, so one late start does not move the rest. */
export type Timing = { zone: string } & ({ cron: string } | { every: string; everyMs: number; anchorMs: number });

interface Terms {
  /** A duration as it was given, such as `2h`. It counts from each start. */
  deadline: string | null;
}

export interface WorkflowWork extends Terms {
  kind: "workflow";
  text: string;
  /** What errors call the text. */
  file: string;
  parameters: Parameters;
  files: FileInfo[];
  /** Null leaves these to the text. */
  budgetMicros: Micros | null;
  manual: boolean | null;
}

export interface TaskWork extends Terms {
  kind: "task";
  /** A named peer is kept by its id, since another could come to have its name. */
  peer: { id: string; name: string } | null;
  brief: Brief;
  priority: Priority;
  context: TaskContext;
  retry: Partial<RetryPolicy>;
  review: boolean;
  allowsSubtasks?: boolean;
  budgetMicros: Micros;
  /** Its files are then opened only in a sandbox. */
  cameWithToken: boolean;
}

/** What a schedule starts. */
export type Work = WorkflowWork | TaskWork;

/** A run or a task that a schedule has started. */
export type Started = { id: string; taskKey: string | null };

export type Outcome =
  | { outcome: "started"; started: Started }
  /** `open` is what had yet to end. */
  | { outcome: "skipped"; open: Started }
  | { outcome: "failed"; trouble: Problem };

/** What became of one time, or of several in a row that were skipped, or failed, for the same reason. */
export type Entry = Outcome & {
  /** When it was dealt with. */
  atMs: number;
  /** Its first time and its last. They are null for a start by hand. */
  dueAtMs: number | null;
  lastDueAtMs: number | null;
  count: number;
  /** The times that passed while no process was working. */
  missed: number;
  /** The last of its times that the feed and the audit log were told of. */
  toldOfMs: number;
};

/** Both ends are within it. */
export type Stretch = [firstMs: number, lastMs: number];

export interface Schedule {
  name: string;
  customerId: string | null;
  timing: Timing;
  kind: Work["kind"];
  title: string;
  /** New with each replacement, so that a start which was prepared from the old work is dropped. */
  workId: string;
  createdAtMs: number;
  /** Null while it is paused. */
  nextAtMs: number | null;
  /** What the clock read when `nextAtMs` was set. */
  setAtMs: number;
  /** What `setAtMs` was before the clock last took a long step back. */
  resetFromMs?: number;
  /** In order. No time within these fires again. */
  spent: Stretch[];
  /** Newest first. */
  history: Entry[];
  /** Why its last start failed. */
  trouble: Problem | null;
}
