// The library. docs/library.md describes all that is exported here.

export { NodeError } from "./base/error.js";
export { verifyReceipt } from "./node/api/receipt.js";
export type { Node } from "./node/node.js";
export { type CreateOptions, createNode, type OpenOptions, openNode } from "./node/open.js";
export { type RestoreOptions, type RestoreReport, restoreNode } from "./node/restore.js";
export type { RunView as Run } from "./node/views/run.js";
export type { TaskView as Task } from "./node/views/task.js";
export type { Answer } from "./runner/answer.js";
export type { Job, Provider } from "./runner/runner.js";
export { type ServeOptions, type Serving, serve } from "./server/serve.js";
