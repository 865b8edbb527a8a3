// The library. docs/library.md describes all that is exported here.

export type { Node } from "./api/node.js";
export { type CreateOptions, createNode, type OpenOptions, openNode } from "./api/open.js";
export { verifyAuditExport } from "./api/records/audit.js";
export { verifyReceipt } from "./api/tasks/receipt.js";
export { type RestoreOptions, type RestoreReport, restoreNode } from "./api/upkeep/restore.js";
export { NodeError } from "./base/error.js";
export type { Answer } from "./runner/answer.js";
export type { Provider, RunnerJob as Job } from "./runner/runner.js";
export type { Subtask, SubtaskOrder, TaskHandle } from "./runner/tools.js";
export { type ServeOptions, type Serving, serve } from "./server/serve.js";
export type { RunView as Run, TaskView as Task } from "./view/shapes/index.js";
