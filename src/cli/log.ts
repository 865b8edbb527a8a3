// The log of `serve`: one JSON object a line, on standard error. It has ids and codes, and nobody's words.

import { destination, pino, stdTimeFunctions } from "pino";
import { codeOf, NodeError } from "../base/error.js";
import type { EventView } from "../view/shapes/index.js";

export interface Log {
  event(event: EventView): void;
  stage(name: string, fields?: object): void;
}

export function startLog(): Log {
  const stream = destination({ fd: 2, sync: true });
  // A log that cannot be written, as on a full disk, is no reason to stop serving.
  stream.on("error", () => {});
  const options = { timestamp: stdTimeFunctions.isoTime, formatters: { level: (level: string) => ({ level }) } };
  const logger = pino(options, stream);
  // What cannot be stored as an event comes as a warning, which Node would print as bare text.
  process.removeAllListeners("warning").on("warning", (warning) => {
    const isAboutStore = warning instanceof NodeError && warning.code === "store_failed";
    const words = isAboutStore && { detail: warning.message, remedy: warning.remedy };
    logger.error({ code: codeOf(warning) || warning.name, ...words }, "warning");
  });
  return {
    event: ({ seq, taskId, runId, stepId, event, code }) =>
      logger[code ? "warn" : "info"]({ seq, taskId, runId, stepId, code }, event),
    stage: (name, fields = {}) => logger.info(fields, name),
  };
}
