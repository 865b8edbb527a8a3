// Reads a workflow's text. A large one is read on a thread, which holds nobody up.

import { callOnThread } from "../base/thread.js";
import { type Limits, type readDetached, readTemplate, readWorkflow, withLocator } from "./read.js";
import type { Parameters, Template, Workflow } from "./types.js";

const READER = "workflow/read.js";
/** A text of this length is read in less time than a thread takes to start. */
const MAX_LIGHT_LENGTH = 16_000;

/** An alias can make a short text into a large workflow, and so can a parameter that is used again and again. */
function isLight(text: string, parameters: Parameters): boolean {
  if (text.length > MAX_LIGHT_LENGTH || (/&\S/.test(text) && /\*\S/.test(text))) return false;
  const uses = text.split("${").length;
  return text.length + uses * JSON.stringify(parameters).length <= MAX_LIGHT_LENGTH;
}

export async function loadWorkflow(
  text: string,
  file: string,
  parameters: Parameters,
  limits: Limits,
): Promise<Workflow> {
  if (isLight(text, parameters)) return readWorkflow(text, file, parameters, limits);
  const read = await callOnThread<typeof readDetached>(READER, "readDetached", text, file, parameters, limits);
  return withLocator(read, file);
}

export async function loadTemplate(text: string, file: string, limits: Limits): Promise<Template> {
  if (isLight(text, {})) return readTemplate(text, file, limits);
  return callOnThread<typeof readTemplate>(READER, "readTemplate", text, file, limits);
}
