import type { Problem, Wording } from "../base/error.js";
import type { Json, JsonObject } from "../base/json/json.js";
import type { Micros } from "../billing/types.js";
import type { Phrase } from "../catalogue/phrase.js";
import type { FileInfo, FileText } from "../file/types.js";
import type { Brief, Priority, RetryPolicy } from "../task/types.js";

/** Keys and indexes, from the top of a document or of a value. */
export type Path = string[];

/** An earlier step's output, or a field of it. */
export interface Reference {
  stepId: string;
  fields: Path;
}

/** A list's item or its index, or a field of the run. */
export interface Variable {
  variable: "item" | "index" | "run";
  fields: Path;
}

/** A text that refers to what is not known before the run, and is filled in when its step starts. */
export interface Slot {
  /** Within the step's `ask`, or from `forEach` on. */
  path: Path;
  parts: (string | Reference | Variable)[];
}

/** A step's `forEach`. */
export interface List {
  items: Json;
  slots: Slot[];
  concurrency: number | null;
  /** How many items may fail. */
  tolerate: number;
}

/** A step's `if`. */
export interface Condition {
  expression: string;
  references: Reference[];
  /** Those that it uses. */
  parameters: Parameters;
  /** It uses `item` or `index`, and so is decided for each item of the list. */
  isOfItem: boolean;
  /** It is long, or has a loop or a pattern. */
  isCostly: boolean;
}

export type Person = "owner" | "customer";

/** A step's `ask`, whose text is the description. */
export interface QuestionSpec {
  /** Null until the run is planned, if the file does not say. */
  to: Person | null;
  /** Empty for any answer. */
  choices: string[];
  default: string | null;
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
  allowsSubtasks?: boolean;
  priority: Priority;
  retry: Partial<RetryPolicy>;
  timeoutMs: number | null;
  /** In AgentToken. */
  budget: number | null;
  list?: List;
  condition?: Condition;
  question?: QuestionSpec;
  /** Steps, or `RUN_FILES`. */
  filesFrom?: string[];
  /** An item of a list has the list's spec, with this in place of `list`. */
  item?: Json;
  /** The text of its files, for a peer that takes none. `of` is the digest of the files that were read. */
  fileTexts?: { of: string; texts: FileText[] };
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
  /** Whether it shows these, unless its reader says. Absent where the file is silent, since a run's digest covers them. */
  chain?: boolean;
  vendors?: boolean;
}

/** A file, read and given its parameters. */
export interface Workflow {
  name: string | null;
  /** The instruction that the file says it came from. */
  request: string | null;
  steps: StepSpec[];
  layout: Layout;
  /** The layout's texts that refer to the run. */
  layoutSlots: Slot[];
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
  /** The day on which it started, as `${run.date}` gives it. */
  date?: string;
  /** Those that it was given. */
  files?: FileInfo[];
  /** The hash of its `RunSource`, which is stored with its files. */
  source?: string;
  createdAtMs: number;
  /** How long it was given, and is given again if it goes on after its deadline. */
  durationMs: number;
  deadlineMs: number;
  endedAtMs: number | null;
  bodiesDroppedAtMs: number | null;
}

/** `pending` waits for other steps. `ready` waits for the owner, or for room in the budget. */
export type StepStatus = "pending" | "ready" | "running" | "completed" | "skipped" | "failed" | "cancelled";

/** What a run was read from, kept so that a parameter can be corrected. */
export interface RunSource {
  text: string;
  file: string;
  parameters: Parameters;
  plannedBy: string;
  /** Whom a question goes to, if the file does not say. */
  author: Person;
}

/** How far a list has got. */
export interface Tally extends Pick<List, "concurrency" | "tolerate"> {
  count: number;
  /** Ready or running. */
  active: number;
  failed: number;
  /** No item before this one is pending. */
  next: number;
}

/** A question as it was put. */
export interface Question extends QuestionSpec {
  to: Person;
  text: string;
  answerByMs: number | null;
  answer: { text: string; by: Person | "default" } | null;
}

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
  /** A step that runs with no task waits for its question's `answer`, its list's `items`, or the text of its `files`. */
  waitingFor: "owner" | "input" | "answer" | "items" | "files" | null;
  /** What it would hold: 0 if nobody bills for it, and null if it shares what the budget has left. */
  holdMicros: Micros | null;
  /** The steps that need it. */
  next: string[];
  optional: boolean;
  /** Which of its ways is being tried. */
  way: number;
  tries: Try[];
  /** How many of those were made before the owner had it run again. They count for nothing but their cost. */
  superseded?: number;
  /** On a step with `forEach`. It is null until the list is known. */
  tally?: Tally | null;
  /** On an item of a list, which is a step of its own with the id `LIST[INDEX]`. */
  itemOf?: { listId: string; index: number; label: string; asksOwner?: boolean };
  question?: Question;
  /** The optional steps and the items whose outputs it had to do without. */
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

/** What a step's references and its condition can use. */
export interface Values {
  /** It lacks the steps that were skipped, and the optional ones that failed. */
  outputs: ReadonlyMap<string, Json>;
  skipped: ReadonlySet<string>;
  variables: { run: { id: string; date: string; customer: string | null }; item?: Json; index?: number };
}
