// A YAML or JSON text as a value that remembers its lines.

import { isMap, isNode, isScalar, isSeq, LineCounter } from "yaml";
import type { ZodType } from "zod";
import { fail, messageOf, NodeError, type Problem, problem, problemOf } from "../base/error.js";
import { asText, checkSize, type Json, type JsonLimits, parseJson } from "../base/json/json.js";
import { withPlainIndents } from "../base/json/pasted.js";
import { shaped } from "../base/schema/shape.js";
import { ruleOf } from "./broken-rule.js";
import { valueAt } from "./references.js";
import type { Path, Workflow } from "./types.js";
import { readYaml } from "./yaml.js";

export interface Source {
  value: Json;
  lines: Lines;
  /** The top-level fields that hold YAML anchors. One that the schema does not know is there for its anchors alone. */
  anchorFields: string[];
  /** The same problem, with the line of the path, or of as much of it as there is. */
  at(path: Path, what: Problem): Problem;
}

/**
 * A scalar's line, or a collection's with those of its entries. A mapping's entry stands where its key does. It is
 * plain data, which is cheap to pass between threads.
 */
export type Lines = number | [line: number, entries: Lines[], keys?: string[]];

function linesOf(node: unknown, counter: LineCounter, mark: unknown = node, outer: number = 1): Lines {
  const line = isNode(mark) && mark.range ? counter.linePos(mark.range[0]).line : outer;
  if (isSeq(node)) return [line, node.items.map((item) => linesOf(item, counter, item, line))];
  if (!isMap(node)) return line;
  return [
    line,
    node.items.map(({ key, value }) => linesOf(value, counter, key, line)),
    node.items.map(({ key }) => (isScalar(key) ? String(key.value) : "")),
  ];
}

function onLine(file: string, line: number, what: Problem): Problem {
  return { ...what, within: problem("in_workflow", { file, line }) };
}

/** Gives a problem the line of a path, or of as much of it as there is. */
export function locator(file: string, lines: Lines): Workflow["at"] {
  const indexes = new Map<string[], Map<string, number>>();
  const indexIn = (keys: string[], key: string): number => {
    if (!indexes.has(keys)) indexes.set(keys, new Map(keys.map((each, index) => [each, index])));
    return indexes.get(keys)?.get(key) ?? -1;
  };
  const lineOf = (part: Lines, [key, ...rest]: Path): number => {
    if (typeof part === "number") return part;
    const [line, entries, keys] = part;
    const entry = key === undefined ? undefined : entries[keys ? indexIn(keys, key) : Number(key)];
    return entry === undefined ? line : lineOf(entry, rest);
  };
  return (path, what) => onLine(file, lineOf(lines, path), what);
}

/** What lies in a code fence, on the lines that it had. */
function unfenced(text: string): string {
  const fence = /^```\w*[ \t]*\r?\n(.*?)^```/ms.exec(text);
  const isWrapped = fence && !/^(steps|[ \t]*"(steps|task_chain)")\s*:/m.test(text.slice(0, fence.index));
  return isWrapped ? `${text.slice(0, fence.index).replace(/[^\n]/g, "")}\n${fence[1]}` : text;
}

/** YAML that was copied from a web page has no-break spaces in its indents, and after its dashes and keys. */
function withPlainSpaces(text: string): string {
  return text.replace(/^[ \u00a0-]*(?:\w+:\u00a0)?/gm, (start) => start.replaceAll("\u00a0", " "));
}

export function readSource(given: string, file: string, limits: JsonLimits): Source {
  checkSize(Buffer.byteLength(given), limits);
  const bare = unfenced(given.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n")).replace(
    /^(?:\/\/.*\n){1,100}/,
    (comment) => comment.replace(/.+/g, ""),
  );
  const isJson = /^\s*\{\s*"/.test(bare);
  const text = isJson ? withPlainIndents(bare) : withPlainSpaces(bare);
  const lineCounter = new LineCounter();
  const refuse = (offset: number, what: Problem): never => {
    throw new NodeError(onLine(file, lineCounter.linePos(offset).line, what));
  };
  const { document, anchorFields } = readYaml(text, lineCounter, limits, refuse);
  const asJson = (): string => {
    try {
      return JSON.stringify(document.toJS() ?? null);
    } catch (error) {
      return fail("workflow_malformed", { detail: messageOf(error) });
    }
  };
  const value = parseJson(asJson(), limits);
  const lines = linesOf(document.contents, lineCounter);
  return { value, lines, anchorFields, at: locator(file, lines) };
}

export function refuseAt({ at }: Pick<Source, "at">, path: Path, what: Problem): never {
  throw new NodeError(at(path, what));
}

/** Gives a failure of `work` the line of the path. */
export function located<T>(source: Source, path: Path, work: () => T): T {
  try {
    return work();
  } catch (error) {
    return refuseAt(source, path, problemOf(error));
  }
}

/** A misspelt field is named before the one that is missing for want of it. */
export function shapedAt<T>(shape: ZodType<T>, source: Source): T {
  const checked = shape.safeParse(source.value);
  if (checked.success) return checked.data;
  const { issues } = checked.error;
  const stray = issues.find((issue) => issue.code === "unrecognized_keys");
  const path = stray ? [...stray.path, stray.keys[0]].map(String) : (issues[0]?.path.map(String) ?? []);
  if (stray) refuseAt(source, path, problem("workflow_field_unknown", { field: path.at(-1) ?? "" }));
  if (/^(deadline|(steps|task_chain)\.\d+\.timeout)$/.test(path.join(".")))
    refuseAt(source, path, problem("duration_invalid", { value: asText(valueAt(source.value, path) ?? null) }));
  try {
    return shaped(shape, source.value);
  } catch (error) {
    return refuseAt(source, path, { ...problemOf(error), advice: ruleOf(issues[0]) ?? problem("workflow_shape") });
  }
}
