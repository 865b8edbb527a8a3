// What people see. Commands load this only without --json.

export * from "./approval.js";
export * from "./bot.js";
export * from "./customer.js";
export * from "./invoice.js";
export { explained, facts, fields, list, localTime, paragraphs, section, shortId, table } from "./layout.js";
export * from "./node.js";
export * from "./peer.js";
export * from "./records.js";
export * from "./run.js";
export * from "./schedule.js";
export * from "./statement.js";
export * from "./task.js";
export * from "./tree.js";
export * from "./vendor.js";
export * from "./webhook.js";
