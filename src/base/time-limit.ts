// A pattern can backtrack without end, and only `vm` can stop that.

import { type Context, createContext, runInContext } from "node:vm";
import { codeOf } from "./error.js";

const MAX_CHECK_MS = 2000;

let context: Context | undefined;

/** Gives `otherwise` if the work takes too long, or too deep a stack. */
export function withinTimeLimit<T, U>(work: () => T, otherwise: U): T | U {
  context ??= createContext();
  context.work = work;
  try {
    return runInContext("work()", context, { timeout: MAX_CHECK_MS }) as T;
  } catch (error) {
    if (codeOf(error) !== "ERR_SCRIPT_EXECUTION_TIMEOUT" && !(error instanceof RangeError)) throw error;
    return otherwise;
  } finally {
    context.work = undefined;
  }
}
