// A YAML or JSON text as a value that remembers its lines.

import { LineCounter } from "yaml";
import type { ZodType } from "zod";
import { fail, messageOf, NodeError, type Problem, problem, problemOf } from "../base/error.js";
import { asText, checkSize, type Json, type JsonLimits, parseJson } from "../base/json.js";
import { withPlainIndents } from "../base/pasted.js";
import { shaped } from "../base/shape.js";
import { type Lines, linesOf, locator, onLine } from "./lines.js";
import { valueAt } from "./references.js";
import type { Path } from "./types.js";
import { readYaml } from "./yaml.js";

export interface Source {
  value: Json;
  lines: Lines;
  /** The fields at the top that hold anchors. One that means nothing else is there for them alone. */
  holders: string[];
  /** The same problem, with the line of the path, or of as much of it as there is. */
  at(path: Path, what: Problem): Problem;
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
  const { document, holders } = readYaml(text, lineCounter, limits, refuse);
  const asJson = (): string => {
    try {
      return JSON.stringify(document.toJS() ?? null);
    } catch (error) {
      return fail("workflow_malformed", { detail: messageOf(error) });
    }
  };
  const value = parseJson(asJson(), limits);
  const lines = linesOf(document.contents, lineCounter);
  return { value, lines, holders, at: locator(file, lines) };
}

export function refuseAt({ at }: Pick<Source, "at">, path: Path, what: Problem): never {
  throw new NodeError(at(path, what));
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
    return refuseAt(source, path, { ...problemOf(error), advice: problem("workflow_shape") });
  }
}
