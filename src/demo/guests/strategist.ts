// The strategist: sorts what others have found into SWOT and the five forces, weighs risks and options, and writes it up.

import { isObject, type JsonObject } from "../../base/json/json.js";
import { barChart } from "./chart.js";
import {
  bySentence,
  CUES,
  type Evidence,
  evidenceIn,
  langOfText,
  plain,
  type Statement,
  shareIn,
  termsOf,
  textsIn,
} from "./evidence.js";
import { type Analysis, type Capabilities, sayIn } from "./guest.js";

const OF_A_KIND = 3;
/** The risk is high once this share of the competitors shows a sign of trouble. */
const HIGH_SHARE = 0.25;
const FORCES = {
  rivalry: /价格战|竞争|rival|compet|price war/i,
  entrants: /进入|跨界|新成立|entrant|enter(ed|ing)|start-?up/i,
  buyers: /议价|压价|招标|bargain|tender/i,
  suppliers: /供应商|芯片|依赖|supplier|depend/i,
  substitutes: /替代|自研|自建|substitut|in-house/i,
} as const;

const langOf = (evidence: Statement[]): ReturnType<typeof langOfText> =>
  langOfText(evidence.map(({ text }) => text).join(""));

/** The first from each source, so that one talkative source does not fill the list. */
function spread(sentences: Evidence[]): Evidence[] {
  return sentences
    .filter((each, index) => sentences.findIndex(({ sources }) => sources[0] === each.sources[0]) === index)
    .slice(0, OF_A_KIND);
}

function analyse(input: JsonObject): Analysis {
  const evidence = evidenceIn(input, "intelligence_report", "trend_report");
  const trends = evidence.filter(({ list }) => list === "trends");
  const sentences = bySentence(evidence.filter(({ list }) => list !== "trends"));
  const lang = langOf(trends.length > 0 ? trends : evidence);
  const say = sayIn(lang);
  const having = (cues: RegExp, ofRivals: boolean): Evidence[] =>
    spread(
      sentences.filter(
        ({ text, list }) =>
          cues.test(text) && (cues === CUES.risk || !CUES.risk.test(text)) && (list === "findings") === ofRivals,
      ),
    );
  const [weaknesses, opportunities, threats] = [
    having(CUES.risk, true),
    having(CUES.opportunity, false),
    having(CUES.risk, false),
  ];
  const advice =
    (key: Parameters<typeof say>[0]) =>
    ({ title, text, sources }: Statement): Statement => ({
      title: null,
      text: say(key, { who: title ?? "", text }),
      sources,
    });
  const forces = Object.entries(FORCES).flatMap(([force, cues]) =>
    sentences
      .filter(({ text }) => cues.test(text))
      .slice(0, 1)
      .map((each) => ({ ...plain(each), title: say(force as keyof typeof FORCES) })),
  );
  return {
    lang,
    evidence,
    method: say("bySwot"),
    lists: {
      positioning: weaknesses.map(advice("standApart")),
      short_term: [...opportunities.map(advice("testFirst")), ...threats.map(advice("prepare"))],
      mid_term: trends
        .toSorted((a, b) => b.sources.length - a.sources.length)
        .slice(0, OF_A_KIND)
        .map(advice("invest")),
      rival_strengths: having(CUES.strength, true).map(plain),
      five_forces: forces,
    },
    task: "Advise a newcomer to this market, using SWOT and the five forces: how to stand apart, and what to do in the short and the medium term.",
  };
}

function recommend(input: JsonObject): Analysis {
  const evidence = evidenceIn(input, "analysis");
  const options = textsIn(input.options);
  const lang = langOfText(options.join("") || evidence.map(({ text }) => text).join(""));
  const say = sayIn(lang);
  const weigh = (option: string): Statement & { worth: number } => {
    const about = evidence.filter(({ text }) => shareIn(text, termsOf(option)) >= 0.5);
    const against = about.filter(({ text, list }) => CUES.risk.test(text) && list !== "positioning").length;
    const text = say("weighed", { for: about.length - against, against });
    return {
      title: option,
      text,
      sources: [...new Set(about.flatMap(({ sources }) => sources))],
      worth: about.length - 2 * against,
    };
  };
  const ranked =
    options.length > 0 ? options.map(weigh) : evidence.map((each) => ({ ...each, worth: each.sources.length }));
  return {
    lang,
    evidence,
    method: say(options.length > 0 ? "byWeighing" : "bySupport"),
    lists: {
      recommendations: ranked
        .sort((a, b) => b.worth - a.worth)
        .slice(0, options.length || 2 * OF_A_KIND)
        .map(plain),
    },
    task: "Recommend what to do, best first, among the options if there are any.",
  };
}

function assess(input: JsonObject): Analysis {
  const sentences = bySentence(evidenceIn(input, "findings").filter(({ list }) => list !== "not_found"));
  const lang = langOf(sentences);
  const say = sayIn(lang);
  const risks = sentences.filter(({ text }) => CUES.risk.test(text));
  const competitors = [...new Set(sentences.flatMap(({ title }) => title ?? []))]
    .map((name) => {
      const own = sentences.filter(({ title }) => title === name);
      const news = own.map(({ text }) => text).join(lang === "zh" ? "" : " ");
      const signals = risks.filter(({ title }) => title === name).length;
      return { name, signals, news, sources: [...new Set(own.flatMap(({ sources }) => sources))] };
    })
    .sort((a, b) => b.signals - a.signals);
  const bars = competitors
    .filter(({ signals }) => signals > 0)
    .map(({ name, signals }): [string, number] => [name, signals]);
  const level = bars.length > 0 && bars.length >= HIGH_SHARE * competitors.length ? "high" : "low";
  const verdict = say("atRisk", { count: bars.length, all: competitors.length });
  return {
    lang,
    evidence: sentences,
    method: say("bySignals"),
    lists: { risks: risks.map(plain) },
    task: "List the signs of trouble at each competitor, with its name as the title.",
    finish: (final, method) => ({ level, verdict, ...final, competitors, method }),
    files: [{ name: "risks.svg", content: barChart(say("signals"), bars) }],
  };
}

function writeUp(input: JsonObject): Analysis {
  const evidence = evidenceIn(input, "materials");
  const attached = [input.attached_files ?? []].flat().flatMap((file) => (isObject(file) ? textsIn(file.name) : []));
  const pictures = attached.filter((name) => /\.svg$/i.test(name)).map((name) => `\n![](${encodeURI(name)})`);
  const lang = langOf(evidence);
  const say = sayIn(lang);
  return {
    lang,
    evidence,
    method: say("byOrder"),
    lists: { points: evidence.map((each) => ({ ...plain(each), title: each.title ?? each.list })) },
    task: "Write the main points of a report, in order, each with its heading as the title.",
    finish({ points = [] }, method) {
      const sources = [...new Set(points.flatMap((point) => point.sources))];
      const lines = points.flatMap(({ title, text, sources: own }, index) => [
        ...(title && title !== points[index - 1]?.title ? [`\n## ${title}\n`] : []),
        `- ${text} ${own.map((source) => `[${sources.indexOf(source) + 1}]`).join("")}`,
      ]);
      const list = sources.map((source, index) => `${index + 1}. ${source}`);
      const report = [
        `# ${textsIn(input.title)[0] ?? say("report")}`,
        ...pictures,
        ...lines,
        `\n## ${say("sources")}\n`,
        ...list,
      ].join("\n");
      return { report, sources, method };
    },
  };
}

export const strategist: Capabilities = {
  "strategy-analysis": analyse,
  "decision-recommendation": recommend,
  "risk-assessment": assess,
  "report-generation": writeUp,
};
