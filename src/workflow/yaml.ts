// Parses YAML in linear time. The library compares each key with all before it, and looks for each alias's anchor among
// all the others, so both are done here in its place.

import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isScalar,
  Lexer,
  type LineCounter,
  type Node,
  parseDocument,
  visit,
  type YAMLMap,
} from "yaml";
import { fail, type Problem, problem } from "../base/error.js";
import { isExact, type JsonLimits, maxValuesOf } from "../base/json/json.js";

type Refuse = (offset: number, what: Problem) => never;

/** The parser takes some hundreds of bytes for each mark, word and run of spaces. They are counted without it. */
const TOKENS_FOR_A_VALUE = 3;
/** These have no form in JSON, and the library checks their keys in quadratic time. */
const UNWANTED_TAG = /:(omap|pairs|set)$/;
/** What a Chinese input method puts in place of an indent, or of the colon after a key. */
const FULL_WIDTH = /^(?: *\u3000[ \u3000-]*[a-z]\w*:|[ -]*[a-z]\w*：)/;

/** YAML takes a condition's leading `!` for a tag, which it may drop without a word, and a leading quote for its own. */
const UNQUOTED = /^[^#\n]{0,200}\bif: *["'!]/;

function checkTokens(text: string, limits: JsonLimits): void {
  const limit = TOKENS_FOR_A_VALUE * maxValuesOf(limits);
  let count = 0;
  for (const _token of new Lexer().lex(text)) if (++count > limit) fail("workflow_too_long", { limit });
}

function checkKeys({ items }: YAMLMap, refuse: Refuse): void {
  const seen = new Set<unknown>();
  for (const { key, value } of items) {
    if (!isNode(key)) continue;
    if (!isScalar(key)) refuse(key.range?.[0] ?? 0, problem("workflow_key_invalid"));
    // Each `<<` is a symbol of its own.
    const name = typeof key.value === "symbol" ? key.value : String(key.value ?? "");
    if (seen.has(name))
      refuse(key.range?.[0] ?? 0, problem("workflow_malformed", { detail: "Map keys must be unique" }));
    if (name === "if" && isNode(value) && value.tag === "!") refuse(key.range?.[0] ?? 0, problem("condition_unquoted"));
    seen.add(name);
  }
}

/** YAML has no place for what steps share, so people add a field for it, such as `defaults: &defaults`. */
function anchorFieldsIn({ contents }: Document.Parsed): string[] {
  const holds = (node: unknown): boolean => isCollection(node) && node.anchor !== undefined;
  return (isMap(contents) ? contents.items : [])
    .filter(({ value }) => holds(value) || (isMap(value) && value.items.some((item) => holds(item.value))))
    .map(({ key }) => String(key));
}

/** The document, with each alias replaced by what it stands for, and those of its own fields that hold anchors. */
export function readYaml(
  text: string,
  lineCounter: LineCounter,
  limits: JsonLimits,
  refuse: Refuse,
): { document: Document.Parsed; anchorFields: string[] } {
  checkTokens(text, limits);
  const document = parseDocument(text, {
    lineCounter,
    merge: true,
    prettyErrors: false,
    uniqueKeys: false,
    resolveKnownTags: false,
    customTags: (tags) => tags.filter((tag) => typeof tag === "string" || !UNWANTED_TAG.test(tag.tag)),
  });
  const firstError = document.errors[0] ?? document.warnings[0];
  if (firstError) {
    const start = text.lastIndexOf("\n", firstError.pos[0] - 1) + 1;
    if (FULL_WIDTH.test(text.slice(start))) refuse(start, problem("workflow_full_width"));
    if (UNQUOTED.test(text.slice(start, firstError.pos[0] + 2))) refuse(start, problem("condition_unquoted"));
    refuse(firstError.pos[0], problem("workflow_malformed", { detail: firstError.message }));
  }
  const anchorFields = anchorFieldsIn(document);
  const anchored = new Map<string, Node>();
  const maps = new Set<YAMLMap>();
  const maxValues = maxValuesOf(limits);
  let [values, length] = [0, 0];
  // What takes an alias's place is visited again there, so the counts are those of the whole as it is written out.
  visit(document, {
    Node(role, node, ancestors) {
      const offset = node.range?.[0] ?? 0;
      if (isAlias(node))
        return (
          anchored.get(node.source) ?? refuse(offset, problem("workflow_malformed", { detail: `*${node.source}` }))
        );
      if (node.anchor) anchored.set(node.anchor, node);
      node.anchor = undefined;
      // A mapping is two ancestors: itself and a pair. An alias inside its own anchor ends here.
      if (ancestors.length > 2 * limits.maxJsonDepth + 1)
        refuse(offset, problem("json_too_deep", { limit: limits.maxJsonDepth }));
      if (role !== "key" && ++values > maxValues) fail("json_too_many_values", { limit: maxValues });
      if (isMap(node)) maps.add(node);
      if (!isScalar(node)) return undefined;
      const { value, source = "" } = node;
      length += source.length;
      if (length > limits.maxMessageBytes) fail("workflow_too_large", { limit: limits.maxMessageBytes });
      if (typeof value === "number" && !isExact(value, source))
        refuse(offset, problem("json_unsafe_number", { number: source }));
      return undefined;
    },
  });
  for (const map of maps) checkKeys(map, refuse);
  return { document, anchorFields };
}
