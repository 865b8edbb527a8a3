// The shape of every answer, declared once: a zod schema for the OpenAPI document, and beside it the type that it infers.
// Import these with `import type`, so that no command builds the schemas when it starts.

export * from "./bot.js";
export * from "./common.js";
export * from "./invoice.js";
export * from "./node.js";
export * from "./peer.js";
export * from "./records.js";
export * from "./report.js";
export * from "./run.js";
export * from "./schedule.js";
export * from "./task.js";
export * from "./vendor.js";
export * from "./webhook.js";
