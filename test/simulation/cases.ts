// What the seeds must reach. A check that no run comes to would pass for ever.

const each = (prefix, ...names) => names.map((name) => `${prefix} ${name}`);
const FAULTS = ["call lost", "call delayed", "call repeated", "answer lost", "answer delayed"];
const A2A = ["a2a", "billed a2a"];
const WAYS = ["mail", "HTTP", ...A2A];

/** About one seed in twenty reaches each, or more. */
export const COMMON_CASES = [
  ...["http", "a2a"].flatMap((protocol) => each(protocol, ...FAULTS)),
  ...["friend", "plain", "guest", ...A2A].flatMap((kind) => each(kind, "completed", "timeout")),
  ...each("friend", "bill approved", "cancelled", "with both ends crashed"),
  ...each("sent", "a2a_answer", "a2a_cancel", "task_answer", "bill_disputed"),
  ...each("a2a in", "JSONRPC 1.0", "JSONRPC 0.3", "HTTP+JSON 1.0"),
  "billed a2a bill approved",
  ...each("customer's", "task_request", "guest_request", "a2a_request", "order refused"),
  "customer pries into tasks",
  ...each("guest reads", "own 200", "other 403"),
  ...each("run", "completed", "failed", "timeout", "retried", "on a node that crashes"),
  "step falls back",
  ...each("routine", "completed", "skips a step"),
  ...each("schedule", "started", "skipped"),
  ...each("webhook gets", "task.completed", "run.started", "an event twice"),
  ...WAYS.map((way) => `subtask by ${way} completed`),
  ...each("hire", "at depth 2", "beside an open subtask"),
  ...each("parent", "completed", "asks", "starts again with subtasks", "on a node that crashes"),
  ...each("runner", "is told subtasks_not_allowed", "gets history as tasks"),
  "subtask asks",
  "receipt with a tree verifies",
];

export const RARE_CASES = [
  ...["friend", "guest", ...A2A].flatMap((kind) => each(kind, "failed", "cancelled", "with both ends crashed")),
  ...["friend", ...A2A].flatMap((kind) => each(kind, "rejected", "question answered", "stopped at its provider")),
  ...["friend", "billed a2a"].flatMap((kind) => each(`${kind} bill`, "void", "approved after a revision")),
  ...each("plain", "bill approved", "earns approved"),
  ...each("customer's", "order repeated", "task stopped by an unbinding"),
  "customer pries into runs",
  ...each("guest reads own", "401", "403"),
  ...each("run", "completed in part", "cancelled", "started by hand", "given a result by hand", "given another budget"),
  ...each("run of a", "chain completed", "fan completed", "fan and join completed", "customer"),
  "run pays most of its budget",
  "owner is told run_budget_passed",
  ...each("routine", "completed in part", "failed", "timeout", "cancelled", "has an empty list"),
  ...each("routine", "answered", "takes a default answer", "retried", "run again from a step", "corrected"),
  "task moves from a guest, which failed it",
  "task completed after a move",
  ...each("schedule", "started by hand", "runs once for several times"),
  ...each("schedule starts a", "task on a node that crashes", "workflow on a node that crashes"),
  "schedule's clock goes back",
  "customer's webhook gets an event",
  "webhook is disabled, and recovers",
  ...WAYS.flatMap((way) => each(`subtask by ${way}`, "failed", "cancelled", "timeout")),
  ...each("runner is told", "not_a_subcontractor", "subtask_cycle", "subtask_too_deep", "subtask_over_budget"),
  ...each("parent", "cancelled", "timeout", "ends its subtask", "fails after paying", "is redone"),
  ...each("parent's bill is", "disputed", "revised"),
  "greedy parent is kept within its budget",
  ...each("forwarder", "completed", "failed", "cancelled", "asks", "ends its subtask", "on a node that crashes"),
  ...each("progress arrives by", "friend", "billed a2a"),
  "runner gets history as text",
  "tree of 3 levels",
];
