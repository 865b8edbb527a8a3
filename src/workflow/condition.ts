// A step's `if`: an expression in CEL (https://cel.dev).

import { type ASTNode, Environment } from "@marcbachmann/cel-js";
import { excerpt, fail, messageOf, NodeError } from "../base/error.js";
import { isObject, type Json } from "../base/json/json.js";
import { withinTimeLimit } from "../base/time-limit.js";
import { unknownParameter } from "./references.js";
import type { Condition, Parameters, Path, Values } from "./types.js";

const MAX_DETAIL_LENGTH = 200;
/** Only these can take longer than reading the data does. */
const COSTLY = ["matches", "all", "exists", "exists_one", "map", "filter", "bind"];

const ofStep = new Environment({ homogeneousAggregateLiterals: false })
  .registerVariable("steps", "map")
  .registerVariable("params", "map")
  .registerVariable({ name: "run", schema: { id: "string", date: "string", customer: "dyn" } });

// CEL reads every JSON number as a double, and by itself would refuse `steps.a.count + 1`.
const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
};
for (const [sign, apply] of Object.entries(ARITHMETIC)) {
  for (const operands of [`double ${sign} int`, `int ${sign} double`])
    ofStep.registerOperator(`${operands}: double`, (a: number | bigint, b: number | bigint) =>
      apply(Number(a), Number(b)),
    );
}

const ofItem = ofStep.clone().registerVariable("item", "dyn").registerVariable("index", "int");

const detailOf = (error: unknown): string => excerpt(messageOf(error).split("\n")[0] ?? "", MAX_DETAIL_LENGTH);

/** A variable and the keys that select from it, if that is all that the node is. */
function pathOf(node: ASTNode): Path | null {
  if (node.op === "id") return [node.args];
  if (node.op !== "." && node.op !== "[]") return null;
  const [target, selector] = node.args;
  const key = typeof selector === "string" ? selector : selector.op === "value" ? String(selector.args) : null;
  const start = pathOf(target);
  return start && key !== null ? [...start, key] : null;
}

/** Every node, but for those inside a path. */
function* nodesIn(part: unknown): Generator<ASTNode> {
  if (Array.isArray(part)) for (const each of part) yield* nodesIn(each);
  else if (typeof part === "object" && part !== null && "op" in part) {
    const node = part as ASTNode;
    yield node;
    if (!pathOf(node)) yield* nodesIn(node.args);
  }
}

/** Refuses whatever is wrong with it that needs no value to see. */
export function readCondition(expression: string, parameters: Parameters, isInList: boolean): Condition {
  if (/^[^"']*\$\{/.test(expression) || /\$\{\s*(steps|params|item|run)\b/.test(expression))
    fail("condition_has_braces");
  const { error, type = "" } = (isInList ? ofItem : ofStep).check(expression);
  if (error) fail("condition_invalid", { detail: detailOf(error) });
  if (type !== "bool" && type !== "dyn") fail("condition_not_boolean", { type });
  const nodes = [...nodesIn(ofItem.parse(expression).ast)];
  const under = (variable: string): [string, ...Path][] =>
    nodes.map(pathOf).flatMap((path) => {
      if (path?.[0] !== variable) return [];
      const [, name = fail("condition_unnamed", { name: variable }), ...fields] = path;
      return [[name, ...fields]];
    });
  const used = under("params").map(([name]): [string, Json] => {
    if (!Object.hasOwn(parameters, name)) throw new NodeError(unknownParameter(name, parameters));
    return [name, parameters[name] ?? null];
  });
  return {
    expression,
    references: under("steps").map(([stepId, ...fields]) => ({ stepId, fields })),
    parameters: Object.fromEntries(used),
    // A macro may bind a variable of the same name, so the names alone do not tell.
    isOfItem: !ofStep.check(expression).valid,
    isCostly: nodes.some((node) => (node.op === "call" || node.op === "rcall") && COSTLY.includes(node.args[0])),
  };
}

/** The library takes an object with a field `constructor` for an instance of some class. */
function withMaps(value: Json): unknown {
  if (Array.isArray(value)) return value.map(withMaps);
  return isObject(value) ? new Map(Object.entries(value).map(([key, each]) => [key, withMaps(each)])) : value;
}

/**
 * A step that has no output is missing from `steps`, and where it is used all the same it is null. A condition that
 * needs more of it than that is false.
 */
export function holds(
  { expression, references, parameters, isCostly }: Condition,
  { outputs, variables }: Values,
): boolean {
  const present = references.flatMap(({ stepId }): [string, Json][] =>
    outputs.has(stepId) ? [[stepId, outputs.get(stepId) ?? null]] : [],
  );
  const steps = Object.fromEntries(present);
  const nulls = Object.fromEntries(references.map(({ stepId }) => [stepId, null]));
  const { run, item = null, index = 0 } = variables;
  const context = { run, params: withMaps(parameters), item: withMaps(item), index: BigInt(index) };
  const outcomeWith = (known: Json): unknown => {
    try {
      return ofItem.evaluate(expression, { ...context, steps: withMaps(known) });
    } catch (error) {
      return error;
    }
  };
  const decide = (): unknown => {
    const outcome = outcomeWith(steps);
    if (typeof outcome === "boolean" || present.length === references.length) return outcome;
    return outcomeWith({ ...nulls, ...steps }) === true;
  };
  const outcome = isCostly ? withinTimeLimit(decide, undefined) : decide();
  if (typeof outcome === "boolean") return outcome;
  if (outcome === undefined) fail("condition_too_slow");
  if (outcome instanceof Error) fail("condition_failed", { detail: detailOf(outcome) });
  return fail("condition_not_boolean", { type: ofItem.evaluate("type(item)", { item: outcome }).name });
}
