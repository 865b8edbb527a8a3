// The line of each part of a document, as plain data that is cheap to pass between threads.

import { isMap, isNode, isScalar, isSeq, type LineCounter } from "yaml";
import { type Problem, problem } from "../base/error.js";
import type { Path, Workflow } from "./types.js";

/** A scalar's line, or a collection's with those of its entries. A mapping's entry stands where its key does. */
export type Lines = number | [line: number, entries: Lines[], keys?: string[]];

export function linesOf(node: unknown, counter: LineCounter, mark: unknown = node, outer: number = 1): Lines {
  const line = isNode(mark) && mark.range ? counter.linePos(mark.range[0]).line : outer;
  if (isSeq(node)) return [line, node.items.map((item) => linesOf(item, counter, item, line))];
  if (!isMap(node)) return line;
  return [
    line,
    node.items.map(({ key, value }) => linesOf(value, counter, key, line)),
    node.items.map(({ key }) => (isScalar(key) ? String(key.value) : "")),
  ];
}

export function onLine(file: string, line: number, what: Problem): Problem {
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
