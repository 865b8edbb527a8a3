// What a finish reason means. Each provider has its own, so an answer is whole only if its reason is known to say so.

/** `cut` is at the output limit, and `broken` is by a failure. */
export type Ending = "whole" | "cut" | "filtered" | "broken" | "unknown";

/** For a reason's letters alone, so that `end_turn`, `endTurn` and `END-TURN` are one. */
const ENDINGS: [Ending, RegExp][] = [
  ["whole", /^(stop(ped)?|eo[st])(sequence|token|word|string)?(found)?$/],
  ["whole", /^(end(ed|(of)?(turn|text|sequence))?|normal|completed?|finish(ed)?|done|success)$/],
  ["cut", /^((model|max)?length|max(imum)?(output|new|completion)?tokens?|tokenlimit)$/],
  ["cut", /^(model)?context(length|window)exceeded$/],
  ["filtered", /filter|safety|sensitive|refusal|recitation|blocklist|prohibited|guardrail|spii|toxic/],
  ["broken", /error|abort|timeout|insufficientsystemresource|overloaded/],
];

export function endingBy(finishReason: string): Ending {
  const letters = finishReason.toLowerCase().replace(/^finish_reason|[^a-z]/g, "");
  return ENDINGS.find(([, pattern]) => pattern.test(letters))?.[0] ?? "unknown";
}

/** A relay may close every stream with a "stop" of its own, after the provider's word that the answer is not whole. */
export function standingReason(earlier: string | null, later: string): string | null {
  if (/^(null|none|)$/i.test(later)) return earlier;
  return earlier === null || ["whole", "unknown"].includes(endingBy(earlier)) ? later : earlier;
}
