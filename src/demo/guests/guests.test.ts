import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { chatCompletion, freePort, httpServer, scratch } from "../../../test/support/scratch.js";
import { mismatchOf } from "../../base/schema/capability.js";
import { explorer } from "./explorer.js";
import { guestOf } from "./guest.js";
import { strategist } from "./strategist.js";

const EXAMPLE = "examples/intelligence";
const CARDS = ["explorer", "strategist"].flatMap((name) => JSON.parse(readFileSync(`${EXAMPLE}/${name}.json`, "utf8")));

/** Both guests as one. Each input and output is held to the capability's own schemas. */
function guests(places = [`${EXAMPLE}/library`], endpoint = null) {
  const work = guestOf({ ...explorer(places), ...strategist }, endpoint);
  return async (capability, input) => {
    const { result } = await work({ capability, input }, new AbortController().signal);
    const { input_schema, output_schema } = CARDS.find(({ capability_id }) => capability_id === capability);
    expect([mismatchOf(input_schema, input, "input"), mismatchOf(output_schema, result, "output")]).toEqual([
      null,
      null,
    ]);
    return result;
  };
}

test.each([
  ["工业数字孪生平台竞品分析", "digital-twin", "大模型"],
  ["cold-chain logistics", "cold-chain", "wireless sensors"],
])("on %s, every finding is a source's own words, and all later advice traces to one", async (topic, folder, trend) => {
  const ask = guests();
  const found = await ask("web-intelligence", { topic });
  const trends = await ask("trend-analysis", { data_source: JSON.stringify(found) });
  const { method: _method, ...strategy } = await ask("strategy-analysis", {
    intelligence_report: found,
    trend_report: trends,
  });
  const urls = found.sources.map(({ url }) => url);
  expect(new Set(urls.map((url) => url.split("/")[1]))).toEqual(new Set([folder]));
  for (const { text, sources } of found.findings)
    expect(readFileSync(`${EXAMPLE}/${sources[0]}`, "utf8")).toContain(text);
  expect(found.summary).toMatch(/虚构|invented/);
  expect(trends.trends.map(({ text }) => text).join()).toContain(trend);
  for (const list of [trends.risk_signals, ...Object.values(strategy)]) {
    expect(list).not.toEqual([]);
    for (const { sources } of list) expect(urls).toEqual(expect.arrayContaining([sources[0], ...sources]));
  }
  const { report, sources } = await ask("report-generation", { materials: [strategy], title: "T" });
  expect([report, sources.length > 2]).toEqual([expect.stringMatching(/^# T\n.*\[1\].*\n1\. library/s), true]);
});

test("another folder or a feed gives other findings, and what cannot be read is named", async () => {
  const folder = scratch();
  writeFileSync(
    join(folder, "a.html"),
    "<title>x</title><script>Home batteries</script><p>Acme sells a home battery.</p><p>Sales grew.</p>",
  );
  writeFileSync(join(folder, "b.txt"), "Bread is baked daily.");
  const entry =
    "<item><title>Volta</title><link>https://news.test/1</link><description>&lt;b&gt;Volta&lt;/b&gt; delays its home battery.</description></item>";
  const feed = await httpServer((_request, response) =>
    response.end(`<rss><channel><title>News</title>${entry}</channel></rss>`),
  );
  const ask = guests([folder, feed.url, `http://127.0.0.1:${await freePort()}/feed?key=secret`]);
  const { findings, summary } = await ask("web-intelligence", { topic: "home battery" });
  expect(findings.map(({ title }) => title).sort()).toEqual(["Volta", "x"]);
  expect(findings.map(({ text }) => text).sort()).toEqual([
    "Acme sells a home battery. Sales grew.",
    "Volta delays its home battery.",
  ]);
  expect(summary).toMatch(/2 of 3 documents.*no text: http:\S+\/feed\./s);
  expect(await ask("web-intelligence", { topic: "工业数字孪生" })).toMatchObject({ findings: [], sources: [] });
});

test("competitors are followed by name and date, and options are ranked by their evidence", async () => {
  const ask = guests();
  const news = await ask("competitor-monitoring", {
    competitors: ["砚池孪生", "栖梧镜界", "无名"],
    since: "2026年6月",
  });
  expect(news).toMatchObject({ events: [{ title: "砚池孪生", date: "2026-07-08" }], not_found: ["栖梧镜界", "无名"] });
  const analysis = [
    { text: "Grocers want more.", source: "a" },
    { text: "A price war hit long routes.", source: "b" },
  ];
  const { recommendations } = await ask("decision-recommendation", {
    analysis: { analysis },
    options: ["long routes", "grocers"],
  });
  expect(recommendations).toMatchObject([
    { title: "grocers", sources: ["a"] },
    { title: "long routes", sources: ["b"] },
  ]);
});

test("a model's statements stand only if they cite the evidence, and without any the plain method does", async () => {
  const warnings = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => warnings.mockRestore());
  const replies = [
    {
      findings: [
        { text: "Cited", evidence: [1] },
        { text: "Made up", evidence: [99] },
      ],
    },
    { findings: [{ text: "Made up" }] },
  ];
  const model = await httpServer((_request, response) => response.end(chatCompletion(JSON.stringify(replies.shift()))));
  const ask = guests(undefined, { baseUrl: model.url, model: "m", apiKey: null });
  const first = await ask("web-intelligence", { topic: "cold-chain logistics" });
  expect(first).toMatchObject({
    findings: [{ text: "Cited" }],
    sources: [{ url: first.findings[0].sources[0] }],
    summary: expect.stringContaining("model m"),
  });
  const second = await ask("web-intelligence", { topic: "cold-chain logistics" });
  expect([second.findings.length, second.summary]).toEqual([3, expect.stringContaining("no usable answer")]);
});

test("findings in the protocol's own form keep their sources, and a search that found nothing gives no advice", async () => {
  const ask = guests();
  const findings = [{ title: "甲", content: "订单下滑。", source_url: "https://news.test/1" }];
  const { risk_signals } = await ask("trend-analysis", { data_source: JSON.stringify({ findings }) });
  expect(risk_signals).toMatchObject([{ sources: ["https://news.test/1"] }]);
  const nothing = await ask("web-intelligence", { topic: "量子风险管理" });
  expect(await ask("strategy-analysis", { intelligence_report: nothing })).toMatchObject({ short_term: [] });
});
