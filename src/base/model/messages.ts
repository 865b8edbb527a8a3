// What a model is shown in one call, and how a chat endpoint takes that.

import { isObject } from "../json/json.js";
import { looseJson } from "../json/lookup.js";
import type { ToolCall } from "./tool-calls.js";

export interface Picture {
  mediaType: string;
  bytes: Uint8Array;
}

export interface FunctionTool {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: object;
}

/** A reply in which the model called tools, with what each call gave. */
export interface ToolRound {
  content: string;
  reasoningContent: string | null;
  calls: (ToolCall & { result: string })[];
}

export interface Messages {
  /** Our own words and the owner's. Anyone else's go in the other fields. */
  system: string;
  /** The turns before the prompt, oldest first. */
  history?: { asked: string; answered: string }[];
  prompt: string;
  pictures?: Picture[];
  tools?: FunctionTool[];
  /** What has followed the prompt. */
  rounds?: ToolRound[];
}

/** All the text in them, for counting. */
export function wordsOf({ system, history = [], prompt, tools, rounds = [] }: Messages): string {
  return [
    system,
    ...history.flatMap(({ asked, answered }) => [asked, answered]),
    prompt,
    tools && JSON.stringify(tools),
    ...rounds.flatMap(({ content, reasoningContent, calls }) => [
      reasoningContent,
      content,
      ...calls.flatMap((call) => [call.name, call.arguments, call.result]),
    ]),
  ].join("");
}

function messagesOf({ content, reasoningContent, calls }: ToolRound): object[] {
  const tool_calls = calls.map(({ id, name, arguments: given, extra }) => ({
    id,
    type: "function",
    // Servers parse these for their chat template, and refuse the whole request if they cannot.
    function: { name, arguments: isObject(looseJson(given)) ? given : "{}" },
    extra_content: extra,
  }));
  return [
    // DeepSeek and Kimi need their reasoning back. Others refuse the field, so only a server that has sent it gets it.
    { role: "assistant", content: content || null, reasoning_content: reasoningContent ?? undefined, tool_calls },
    ...calls.map(({ id, result }) => ({ role: "tool", tool_call_id: id, content: result })),
  ];
}

/** The fields of a request that carry them. */
export function chatOf({ system, history = [], prompt, pictures = [], tools, rounds = [] }: Messages): object {
  const parts = pictures.map(({ mediaType, bytes }) => ({
    type: "image_url",
    image_url: { url: `data:${mediaType};base64,${Buffer.from(bytes).toString("base64")}` },
  }));
  return {
    messages: [
      { role: "system", content: system },
      ...history.flatMap(({ asked, answered }) => [
        { role: "user", content: asked },
        { role: "assistant", content: answered },
      ]),
      { role: "user", content: parts.length === 0 ? prompt : [{ type: "text", text: prompt }, ...parts] },
      ...rounds.flatMap(messagesOf),
    ],
    tools: tools?.map((tool) => ({ type: "function", function: tool })),
  };
}
