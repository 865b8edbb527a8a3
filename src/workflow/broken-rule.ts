// The rule that a field of a workflow file breaks, in words.

import type { core } from "zod";
import { type Problem, problem } from "../base/error.js";
import { NAME, WORKFLOW_NAME } from "./shape.js";

const OF_PATTERNS = new Map<string | undefined, Problem>([
  [String(NAME), problem("rule_id")],
  [String(WORKFLOW_NAME), problem("rule_name")],
  [String(/\S/), problem("rule_text")],
]);

const OF_TYPES = new Map<string, Problem>([
  ["string", problem("rule_text")],
  ["number", problem("rule_number")],
  ["int", problem("rule_whole")],
  ["boolean", problem("rule_flag")],
  ["array", problem("rule_list")],
  ["object", problem("rule_fields")],
  ["record", problem("rule_fields")],
]);

/** Undefined where the field may have several forms, and its value is near none of them. */
export function ruleOf(issue: core.$ZodIssue | undefined): Problem | undefined {
  switch (issue?.code) {
    case "invalid_format":
      return OF_PATTERNS.get(issue.pattern);
    case "invalid_key":
      return ruleOf(issue.issues[0]);
    case "invalid_type":
      return OF_TYPES.get(issue.expected);
    case "invalid_value":
      return problem("rule_choices", { choices: issue.values.join(", ") });
    case "too_small":
      return problem(issue.origin === "array" ? "rule_fewest" : "rule_least", { limit: String(issue.minimum) });
    case "too_big":
      return problem(issue.origin === "array" ? "rule_longest" : "rule_most", { limit: String(issue.maximum) });
    case "invalid_union":
      return ruleOf(issue.errors.flat().find(({ code, path }) => code !== "invalid_type" && path.length === 0));
    default:
      return undefined;
  }
}
