// A step's `if`: an expression in CEL (https://cel.dev).

import { type ASTNode, Environment } from "@marcbachmann/cel-js";
import { excerpt, fail, messageOf, NodeError } from "../base/error.js";
import { isObject, type Json } from "../base/json/json.js";
import { withinTimeLimit } from "../base/time-limit.js";
import { unknownParameter } from "./references.js";
import type { Condition, Parameters, Path, Values } from "./types.js";

const MAX_DETAIL_LENGTH = 200;
const MAX_LENGTH = 2000;
/** One that is longer, or has a loop or a pattern, may take much longer than reading its data does. */
const MAX_CHEAP_LENGTH = 200;
const LOOPS = ["all", "exists", "exists_one", "filter"];
/**
 * No time limit can stop one allocation that is too large for the process. So nothing here makes a value larger than it
 * was given, as `map`, `split` and `join` would, and the few `+` that are allowed can only double it a few times.
 */
const FUNCTIONS = [
  ...LOOPS,
  ...["has", "size", "contains", "startsWith", "endsWith", "matches", "lowerAscii", "upperAscii", "trim"],
  ...["int", "double", "string", "type", "timestamp", "duration", "getFullYear", "getMonth", "getDate", "getDayOfWeek"],
];
const MAX_ADDITIONS = 4;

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
  if (expression.length > MAX_LENGTH) fail("text_too_long", { name: "if", most: MAX_LENGTH });
  if (/^[^"']*\$\{/.test(expression) || /\$\{\s*(steps|params|item|run)\b/.test(expression))
    fail("condition_has_braces");
  const { error, type = "" } = (isInList ? ofItem : ofStep).check(expression);
  if (error) fail("condition_invalid", { detail: detailOf(error) });
  if (type !== "bool" && type !== "dyn") fail("condition_not_boolean", { type });
  const nodes = [...nodesIn(ofItem.parse(expression).ast)];
  const called = nodes.flatMap((node) => (node.op === "call" || node.op === "rcall" ? node.args[0] : []));
  if (called.some((name) => !FUNCTIONS.includes(name)) || nodes.filter(({ op }) => op === "+").length > MAX_ADDITIONS)
    fail("condition_too_rich", { functions: FUNCTIONS.join(", "), most: MAX_ADDITIONS });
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
    isCostly: expression.length > MAX_CHEAP_LENGTH || called.some((name) => name === "matches" || LOOPS.includes(name)),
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
