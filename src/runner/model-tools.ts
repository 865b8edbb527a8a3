// Makes the calls that a model has asked for, and keeps their subtasks' budgets and their results within bounds.

import { z } from "zod";
import { isObject, type JsonObject, tryParseJson, writeJson } from "../base/json/json.js";
import type { FunctionTool } from "../base/model/messages.js";
import type { ToolCall } from "../base/model/tool-calls.js";
import { parseFigure } from "../billing/amount.js";
import { estimateTokens } from "./tokens.js";
import { callForModel, type Subcontractors, type TaskTool } from "./tools.js";

const CUT = "… (The rest was cut off to fit the budget.)";
const CUT_TOKENS = 16;
const MICROS = 1e6;

/** Gemini refuses the keywords that zod adds. The tool checks its own input in any case. */
export function functionOf({ name, description, input }: TaskTool): FunctionTool {
  const unknown = ["$schema", "propertyNames", "additionalProperties"];
  const schema = JSON.stringify(z.toJSONSchema(input, { io: "input", unrepresentable: "any" }));
  return {
    name,
    description,
    parameters: JSON.parse(schema, (key, each) => (unknown.includes(key) ? undefined : each)),
  };
}

/** The start of a text, with a note if that is not all. Empty if not even the note fits. */
export async function cutTo(maxTokens: number, text: string): Promise<string> {
  if ((await estimateTokens(text)) <= maxTokens) return text;
  if (maxTokens < CUT_TOKENS) return "";
  let start = text;
  const room = maxTokens - CUT_TOKENS;
  // Its start may be denser than the rest.
  for (let tokens = await estimateTokens(start); tokens > room; tokens = await estimateTokens(start))
    start = start.slice(0, Math.floor((start.length * room) / tokens));
  return start.toWellFormed() + CUT;
}

/** Cuts the longest first, so that a short result stays whole beside a long one. Each keeps at least the note. */
export async function cutAllTo(maxTokens: number, texts: string[]): Promise<string[]> {
  const sizes = await Promise.all(texts.map(estimateTokens));
  let [room, most] = [maxTokens, 0];
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    most = Math.min(size, Math.floor(room / (sizes.length - index)));
    room -= most;
  }
  return Promise.all(texts.map((text) => cutTo(Math.max(most, CUT_TOKENS), text)));
}

function inputOf(call: ToolCall): JsonObject | null {
  const given = call.arguments.trim() === "" ? {} : tryParseJson(call.arguments);
  return isObject(given) ? given : null;
}

/**
 * Lowers the budgets of orders that are placed at once, in proportion, until they come to no more than `share` of the
 * largest that one may have. One that names none takes half of what the others leave, if that fits.
 */
function withinShare(orders: JsonObject[], share: number, maxBudget: number): JsonObject[] {
  const named = orders.map(({ budget }) => (budget == null ? null : (parseFigure(budget, "number")?.toNumber() ?? 0)));
  const unnamed = named.filter((budget) => budget === null).length;
  const usual = (maxBudget * (1 - 2 ** -unnamed)) / Math.max(unnamed, 1);
  const wanted = named.map((budget) => Math.min(Math.max(budget ?? usual, 0), maxBudget));
  const scale = Math.min((share * maxBudget) / wanted.reduce((sum, budget) => sum + budget, 0), 1);
  return orders.map((order, index) => {
    const budget = wanted[index] ?? 0;
    // A budget that is no amount is left for the tool to refuse.
    if (scale === 1 || budget === 0) return order;
    return { ...order, budget: Math.max(Math.floor(budget * scale * MICROS), 1) / MICROS };
  });
}

const refusal = (code: string, message: string): string => writeJson({ error: { code, message } });

export async function callNamed(tools: TaskTool[], name: string, given: object, signal: AbortSignal): Promise<string> {
  const tool = tools.find((each) => each.name === name);
  if (tool) return (await callForModel(tool, given, signal)).text;
  return refusal("tool_unknown", `There is no such tool. There are: ${tools.map((each) => each.name).join(", ")}.`);
}

/** Makes them all at once, and gives their results in order. Their subtasks get at most `share` of what is left. */
export async function makeCalls(
  tools: TaskTool[],
  calls: ToolCall[],
  share: number,
  signal: AbortSignal,
): Promise<string[]> {
  const inputs = calls.map(inputOf);
  const orders = inputs.filter((input, index): input is JsonObject => input !== null && calls[index]?.name === "hire");
  const list = orders.length > 0 ? tools.find(({ name }) => name === "list_peers") : undefined;
  const { maxBudget = 0 }: Partial<Subcontractors> = (await list?.call({}, { signal })) ?? {};
  const lowered = withinShare(orders, share, maxBudget);
  return Promise.all(
    calls.map(({ name }, index) => {
      const input = inputs[index];
      if (!input) return refusal("json_malformed", "The arguments must be one JSON object.");
      return callNamed(tools, name, lowered[orders.indexOf(input)] ?? input, signal);
    }),
  );
}
