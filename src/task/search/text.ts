// What a task is searched by: only what its view shows to everyone who may see the task.

import type { Json } from "../../base/json/json.js";
import { shownResult } from "../requester.js";
import type { Task } from "../types.js";
import { tokensOf, tokensOfId, wordsOfId } from "./tokens.js";

/** Well within a tsvector's 1 MB even of the longest tokens, and a few milliseconds of a transaction. */
const PART_LENGTH = 32_000;

/** In `"a\nb"` the word is b. */
function unescaped(json: string): string {
  return json.replace(/\\(u[\da-fA-F]{4}|["\\/bfnrt])/g, (sequence) => JSON.parse(`"${sequence}"`));
}

/** Its names and values. */
function textOfValue(value: Json | undefined): string {
  return value === null || value === undefined ? "" : unescaped(JSON.stringify(value));
}

function textsOf(task: Task): string[] {
  const { title, description, requirements, capability, input, files } = task.brief;
  const heading = description.startsWith(title) ? "" : title;
  const asked = [task.peerName, capability ?? "", heading, description, ...requirements, textOfValue(input)];
  const result = shownResult(task);
  const names = [...files, ...(result?.files ?? [])].map(({ name }) => name);
  if (!result) return [...asked, ...names];
  const content = result.format === "json" ? unescaped(result.content) : result.content;
  const data = task.status === "completed" ? textOfValue(result.data) : "";
  return [...asked, ...names, content, result.notes ?? "", data];
}

/** A task's tokens, in parts. It yields null between two slices of the text, where the caller may pause. */
export function* partsOf(task: Task): Generator<string | null, string> {
  const ids = task.step ? [task.taskId, task.step.runId] : [task.taskId];
  const part = new Set(ids.flatMap(tokensOfId));
  let length = 0;
  for (const tokens of tokensOf([...ids.map(wordsOfId), ...textsOf(task)])) {
    for (const token of tokens) {
      if (length >= PART_LENGTH) {
        yield [...part].join(" ");
        part.clear();
        length = 0;
      }
      const { size } = part;
      if (part.add(token).size > size) length += token.length + 1;
    }
    yield null;
  }
  return [...part].join(" ");
}
