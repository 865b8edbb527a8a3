// What both example guests work with: statements that each name their sources, and the cue words that sort them.

import { isObject, type Json, type JsonObject, tryParseJson } from "../../base/json/json.js";
import type { Lang } from "../../catalogue/phrase.js";

export type Statement = { title: string | null; date?: string | null; text: string; sources: string[] };

/** A statement that was given as input, with the name of the list that it stood in. */
export type Evidence = Statement & { list: string };

export const CUES = {
  technology:
    /技术|模型|引擎|算法|仿真|架构|开源|边缘|传感|\bAI\b|technolog|model|engine|sensor|algorithm|software|electric|automat/i,
  business: /订阅|收费|付费|定价|项目制|授权|分成|subscri|\bpric|\bfees?\b|contract|revenue|licen/i,
  customers: /客户|用户|工厂|企业|行业|customer|client|user|grocer|pharmac|retail/i,
  risk: /风险|下降|下滑|亏损|流失|延期|推迟|短缺|不足|投诉|故障|泄露|价格战|缺乏|尚未|不支持|\brisk|\blos[st]|declin|delay|shortage|complain|outage|breach|\black|\bfell\b|price war/i,
  opportunity: /增长|补贴|政策|需求|机会|空白|\bgr[eo]w|subsid|demand|opportunit|underserved|regulation/i,
  strength: /领先|发布|推出|融资|中标|签约|缩短|launch|\blead|raised|\bwon\b|\bcut\b|signed/i,
} as const;

const EMPTY_WORDS =
  /竞品|竞争|态势|分析|赛道|市场|行业|主要|报告|情报|\b(a|an|the|of|in|for|and|to|on|with|by|its|is|are|has|have|market|industry|sector|analysis|competitors?)\b/g;

const sentences = new Intl.Segmenter(undefined, { granularity: "sentence" });

export function langOfText(text: string): Lang {
  return /\p{Script=Han}/u.test(text) ? "zh" : "en";
}

export function sentencesOf(text: string): string[] {
  return Array.from(sentences.segment(text), ({ segment }) => segment.trim()).filter(Boolean);
}

/** Pairs of Chinese characters, and other words less a plural's s. */
export function termsOf(text: string): Set<string> {
  const plain = text.normalize("NFKC").toLowerCase().replace(EMPTY_WORDS, " ");
  const pairs = Array.from(plain.matchAll(/(?=(\p{Script=Han}{2}))/gu), ([, pair = ""]) => pair);
  const words = plain.replace(/\p{Script=Han}/gu, " ").match(/[\p{L}\p{N}]{2,}/gu) ?? [];
  return new Set([...pairs, ...words.map((word) => word.replace(/(?<=..[^s])s$/, ""))]);
}

/** How much of `wanted` the text has, from 0 to 1. */
export function shareIn(text: string, wanted: Set<string>): number {
  const found = termsOf(text);
  return wanted.size === 0 ? 0 : [...wanted].filter((term) => found.has(term)).length / wanted.size;
}

export function textsIn(value: Json | undefined): string[] {
  return [value ?? []].flat().filter((each) => typeof each === "string");
}

function statementsIn(value: Json, list: string): Evidence[] {
  if (Array.isArray(value))
    return value.flatMap((each) =>
      typeof each === "string" ? { title: null, text: each, sources: [], list } : statementsIn(each, list),
    );
  if (!isObject(value)) return [];
  const [text] = textsIn(value.text ?? value.summary ?? value.description ?? value.content);
  const sources = textsIn(value.sources ?? value.source ?? value.source_url ?? value.source_urls ?? value.url);
  // The summary of a search that found nothing is no evidence.
  const isReport =
    "findings" in value || Object.values(value).some((each) => Array.isArray(each) && each.some(isObject));
  if (text && !isReport) return [{ title: textsIn(value.title ?? value.name)[0] ?? null, text, sources, list }];
  return Object.entries(value).flatMap(([field, each]) => (field === "sources" ? [] : statementsIn(each, field)));
}

/** From the input's fields, each of which is an earlier step's output, as a value or as JSON text, or else plain text. */
export function evidenceIn(input: JsonObject, ...fields: string[]): Evidence[] {
  return fields.flatMap((field) => {
    const given = input[field] ?? null;
    const value = typeof given === "string" ? (tryParseJson(given) ?? [given]) : given;
    return statementsIn(value, field).map((each) =>
      each.sources.length > 0 ? each : { ...each, sources: [`input.${field}`] },
    );
  });
}

/** One sentence each, and no sentence twice. */
export function bySentence(evidence: Evidence[]): Evidence[] {
  const all = evidence.flatMap((each) => sentencesOf(each.text).map((text) => [text, { ...each, text }] as const));
  return [...new Map(all.toReversed()).values()].reverse();
}

export function plain({ title, text, sources }: Statement): Statement {
  return { title, text, sources };
}
