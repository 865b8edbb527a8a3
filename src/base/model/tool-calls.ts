// The calls that a model makes to its tools, put together from the pieces in which a stream brings them.

import type { Json } from "../json/json.js";
import { objectAt, textAt } from "../json/lookup.js";

export interface ToolCall {
  /** Empty if the server gives none. */
  id: string;
  name: string;
  /** As the model wrote them, which need not be JSON. */
  arguments: string;
  /** Its place in a stream. */
  index?: Json;
  /** Gemini signs its reasoning here, and refuses a call that comes back without it. */
  extra?: Json;
}

/** Some servers give every call the index 0, or none, so a new id starts a new call too. */
function continuedBy(calls: ToolCall[], { id, name, index }: ToolCall): ToolCall | undefined {
  if (id !== "" && index === undefined) return calls.findLast((call) => call.id === id);
  if (index === undefined) return name === "" ? calls.at(-1) : undefined;
  const call = calls.findLast((each) => each.index === index);
  return call && (id === "" || call.id === "" || call.id === id || name === "") ? call : undefined;
}

/** Takes in the `tool_calls` of a stream's event, or of a whole message. */
export function addToolCalls(calls: ToolCall[], given: Json | undefined, isWhole: boolean): void {
  for (const each of Array.isArray(given) ? given : []) {
    const { index, extra_content } = objectAt(each);
    const written = objectAt(each, "function").arguments ?? "";
    const piece: ToolCall = {
      id: textAt(each, "id") ?? "",
      name: textAt(each, "function", "name") ?? "",
      arguments: typeof written === "string" ? written : JSON.stringify(written),
      index: index ?? undefined,
      extra: extra_content ?? undefined,
    };
    const call = isWhole ? undefined : continuedBy(calls, piece);
    if (!call) {
      calls.push(piece);
      continue;
    }
    call.id ||= piece.id;
    call.name ||= piece.name;
    call.arguments += piece.arguments;
    call.extra ??= piece.extra;
  }
}
