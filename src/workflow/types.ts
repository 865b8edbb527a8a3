import type { Problem, Wording } from "../base/error.js";
import type { Json, JsonObject } from "../base/json/json.js";
import type { Micros } from "../billing/types.js";
import type { Phrase } from "../catalogue/phrase.js";
import type { Brief, Priority, RetryPolicy } from "../task/types.js";

/** Keys and indexes, from the top of a document or of a value. */
export type Path = string[];

/** An earlier step's output, or a field of it. */
export interface Reference {
  stepId: string;
  fields: Path;
}

/** A text of a step that refers to earlier steps' outputs, and is filled in once those have ended. */
export interface Slot {
  /** Within the step's `ask`. */
  path: Path;
  parts: (string | Reference)[];
}

/** Who is tried for a step: the first choice, or a fallback. With neither field, the peers' skills decide. */
export interface Way {
  to: string | null;
  capability: string | null;
}

export type Ask = Pick<Brief, "title" | "description" | "requirements" | "input" | "outputFormat">;

export interface StepSpec {
  id: string;
  /** The steps that it names or refers to. */
  needs: string[];
  /** Tried in this order. */
  ways: Way[];
  ask: Ask;
  slots: Slot[];
  optional: boolean;
  /** The owner is asked before it is sent. */
  confirm: boolean;
  review: boolean;
  priority: Priority;
  retry: Partial<RetryPolicy>;
  timeoutMs: number | null;
  /** In AgentToken. */
  budget: number | null;
}

export interface Section {
  title: Phrase;
  stepId: string;
  /** Empty for the whole output. */
  fields: string[];
}

/** What a report looks like. */
export interface Layout {
  title: Phrase | null;
  /** Empty gives each step a section. */
  sections: Section[];
  /** By the name of an output's field. */
  labels: [field: string, label: Phrase][];
}

/** A file, read and given its parameters. */
export interface Workflow {
  name: string | null;
  /** The instruction that the file says it came from. */
  request: string | null;
  steps: StepSpec[];
  layout: Layout;
  budget: number | null;
  deadline: string | null;
  manual: boolean;
  warnings: Problem[];
  /** The same problem, with the line at which this path stands. */
  at(path: Path, what: Problem): Problem;
}

export type RunStatus = "running" | "completed" | "failed" | "timeout" | "cancelled";

/** What the steps that have yet to start, and will be billed, ask of their run's budget. */
export interface Claims {
  /** What those with a budget of their own would hold. */
  fixedMicros: Micros;
  fixed: number;
  sharing: number;
}

export interface Run {
  id: string;
  status: RunStatus;
  customerId: string | null;
  name: string | null;
  request: string | null;
  /** Of what was asked. It outlasts the text, and tells a repeat from another use of the id. */
  digest?: string;
  /** The owner starts each step. */
  manual: boolean;
  /** It bounds `heldMicros` and `paidMicros` together. */
  budgetMicros: Micros;
  heldMicros: Micros;
  paidMicros: Micros;
  /** Counted when a step first changes them, and kept up from then on. */
  claims?: Claims;
  createdAtMs: number;
  /** How long it was given, and is given again if it goes on after its deadline. */
  durationMs: number;
  deadlineMs: number;
  endedAtMs: number | null;
  bodiesDroppedAtMs: number | null;
}

/** `pending` waits for other steps. `ready` waits for the owner, or for room in the budget. */
export type StepStatus = "pending" | "ready" | "running" | "completed" | "failed" | "cancelled";

/** A task that was made for a step. */
export interface Try {
  taskKey: string;
  taskId: string;
  peerId: string;
  peerName: string;
  /** The name that its card gives the capability, or else the task's title. */
  title: string;
}

export interface StepState {
  runId: string;
  id: string;
  position: number;
  status: StepStatus;
  /** How many of the steps that it needs still block it. */
  unmet: number;
  waitingFor: "owner" | "input" | null;
  /** What it would hold: 0 if nobody bills for it, and null if it shares what the budget has left. */
  holdMicros: Micros | null;
  /** The steps that need it. */
  next: string[];
  optional: boolean;
  /** Which of its ways is being tried. */
  way: number;
  tries: Try[];
  /** The optional steps whose outputs it had to do without. */
  without: string[];
  byHand: boolean;
  error: { code: string; message: Wording } | null;
  startedAtMs: number | null;
  endedAtMs: number | null;
}

export interface Template {
  name: string;
  description: string;
  /** Regular expressions, whose named groups are parameters. */
  when: string[];
  text: string;
}

/** An OpenAI-compatible model that may be asked for a plan. */
export interface Planner {
  id: string;
  baseUrl: string;
  /** The one host that its key may go to over plain HTTP. */
  allowHttp?: string;
  model: string;
}

export type Parameters = JsonObject;
export type Outputs = ReadonlyMap<string, Json>;
