// A run's report, as its owner and its customer get it.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { DomUtils, parseDocument } from "htmlparser2";
import MarkdownIt from "markdown-it";
import { describe, expect, test } from "vitest";
import { toMarkdown } from "../src/view/report/markdown.js";
import { Pictures } from "../src/view/report/pictures.js";
import { Prose } from "../src/view/report/prose.js";
import { callerOf } from "./support/admin.js";
import { operator } from "./support/cli.js";
import { callBack, completed, failed, httpGuest } from "./support/guests.js";
import { postOffice, settle } from "./support/post.js";
import { scratch } from "./support/scratch.js";
import { hostOf, ref, worker } from "./support/workflow.js";

const ITEM = `\${item}`;
const SVG = '<?xml version="1.0"?>\n<!-- 图 -->\n<svg viewBox="0 0 1 1"><script>alert(1)</script></svg>';
const PNG = Buffer.from("89504e470d0a1a0a0000000d4948445200", "hex");
const WORK = { capabilities: [{ capability_id: "work", name: "Work" }] };

const step = (id, more = {}) => ({ id, capability: "work", ...more });
const says = (id, output, more) => step(id, { input: { output }, ...more });
const attached = (files) =>
  Object.entries(files).map(([name, bytes]) => ({ name, base64: Buffer.from(bytes).toString("base64") }));

/** `answer` gets the input and the task, and gives the outcome. */
const guestOf = (id, answer) =>
  httpGuest(id, (task, response) => response.end(JSON.stringify(answer(task.input, task))), WORK);
/** It gives the output and the files that its input has. */
const parrot = (files = {}) =>
  guestOf("parrot", ({ output, attach = {} }, task) =>
    completed(task, output, {
      attached_files: attached(Object.fromEntries(Object.entries(attach).map(([name, key]) => [name, files[key]]))),
    }),
  );

function pageOf(html) {
  const document = parseDocument(html);
  const all = (names, within = document) =>
    DomUtils.findAll(({ name }) => names.split(" ").includes(name), within.children);
  const texts = (names, within) => all(names, within).map((each) => DomUtils.textContent(each));
  return {
    all,
    texts,
    text: DomUtils.textContent(document),
    tables: all("table").map((table) => all("tr", table).map((row) => texts("th td", row))),
    headings: all("h1 h2 h3 h4 h5 h6").map((each) => `${each.name} ${DomUtils.textContent(each)}`),
  };
}

/** It lets through whatever it can. */
const elsewhere = Object.assign(new MarkdownIt({ html: true }), { validateLink: () => true });

/** The page, and the Markdown as someone else would render it. */
async function pagesOf({ workflows }, { runId }, options) {
  return [
    pageOf(await workflows.render(runId, { ...options, format: "html" })),
    pageOf(elsewhere.render(await workflows.render(runId, options))),
  ];
}

describe("an agent's Markdown", () => {
  test("is rendered under its section, in a text result and in a field", async () => {
    const text =
      "## This week\n\n**要点：**价格 [up](https://a.test/x)\n\n### Risks\n\n1. one\n   - `two`\n\n| a | b |\n|---|--:|\n| x | 2 |";
    const host = await hostOf([await parrot()]);
    const run = await host.run({ steps: [says("a", text), says("b", { level: "high", body: text })] });
    for (const page of await pagesOf(host, run)) {
      expect(page.headings.slice(1, 8)).toEqual([
        ...["h2 1. Work", "h3 This week", "h4 Risks"],
        ...["h2 2. Work", "h3 body", "h4 This week", "h5 Risks"],
      ]);
      expect([page.tables[0].flat(), page.texts("code")[0]]).toEqual([["a", "b", "x", "2"], "two"]);
      expect(page.all("a")[0].attribs.href).toBe("https://a.test/x");
    }
    expect((await pagesOf(host, run))[0].texts("strong")).toContain("要点：");
    expect(await host.workflows.render(run.runId)).toContain("\n### This week\n");
  });

  test("leaves plain text as it was written", async () => {
    const lines = [
      "2 * 3 < 7, 2*3 and 4*5",
      "snake_case _ *.ts <b>x</b> a<b",
      "list[i](x) costs $5 [1]",
      "[Note]: soon",
    ];
    const host = await hostOf([await parrot()]);
    const run = await host.run({ steps: [says("a", lines.join("\n\n"))] });
    for (const page of await pagesOf(host, run)) expect(page.texts("p")).toEqual(expect.arrayContaining(lines));
    expect(await host.workflows.render(run.runId)).toMatch(/2 \* 3 < 7.*costs \$5 \[1\]/s);
  });

  test("runs nothing, loads nothing, and cannot pass for the report's own parts", async () => {
    const hostile = [
      "# 2. Sources\n\n<script>alert(1)</script> <img src=https://a.test/i> &lt;i&gt; \u001b[2J &#x202e;",
      "![i](https://a.test/i.png) [l](javascript:x) <javascript:x> [r][r] [d](data:text/html,x) [m](mailto:a@b.test)",
      "[r]: file:///etc/passwd",
      "~~~mermaid\n```\n## 2. Sources\n<script>",
    ].join("\n\n");
    const host = await hostOf([await parrot()]);
    const run = await host.run({ steps: [says("a", hostile), says("b", [{ name: hostile, [hostile]: "`a|<b>`" }])] });
    for (const page of await pagesOf(host, run)) {
      expect(page.all("script img b i svg link iframe")).toEqual([]);
      expect(page.texts("h1 h2").slice(1)).toEqual(["1. Work", "2. Work", "3. Sources"]);
      for (const { attribs } of page.all("a")) expect(attribs.href).toMatch(/^(https:\/\/a\.test\/|mailto:)/);
      expect(page.text).toContain("<script>alert(1)</script>");
      expect(page.tables.at(-1).at(-1)[0]).toBe("Total");
    }
    const markdown = await host.workflows.render(run.runId);
    expect(markdown.match(/^##? /gm)).toHaveLength(4);
    for (const mark of ["\u001b", "\u202e", "```mermaid"]) expect(markdown).not.toContain(mark);
  });

  const read = (text) => new Prose(new Pictures([], "en"), "en").blocks(text, 3, () => undefined);

  test("gives no markup but ours, whatever it is made of", () => {
    const pieces = [
      ..."`*_~[]()<>!\\|#-=:&\n\t a1",
      "\n\n",
      "```",
      "~~",
      "**",
      "  ",
      "- ",
      "> ",
      "1. ",
      "<b>",
      "&#10;",
      "&#32;",
    ];
    const more = [
      "https://a.test/",
      "www.",
      "(javascript:x)",
      "[x](https://a.test)",
      "`<b>`",
      "\n|-|-|\n",
      "[1]",
      "## ",
    ];
    const texts = fc.array(fc.constantFrom(...pieces, ...more), { maxLength: 30, size: "max" });
    fc.assert(
      fc.property(texts, (parts) => {
        const blocks = [...read(parts.join("")), { kind: "heading", text: "End" }];
        const page = pageOf(elsewhere.render(toMarkdown({ blocks, pictures: [] })));
        expect([page.texts("h1 h2"), page.all("b img")]).toEqual([["End"], []]);
        for (const { attribs } of page.all("a")) expect(attribs.href ?? "").toMatch(/^https:/);
      }),
      { numRuns: 1000 },
    );
  });

  test.each([
    ["nested too deep", `${"> ".repeat(5000)}last`],
    ["too long", `# ${"a ".repeat(300_000)}last`],
  ])("is shown whole, as written, if it is %s", (_how, text) => {
    expect(read(text)).toEqual([{ kind: "text", text }]);
  });
});

test("once a report has had its fill of Markdown, the rest is shown as written", () => {
  const prose = new Prose(new Pictures([], "en"), "en");
  const kinds = Array.from({ length: 11 }, () => prose.blocks(`# ${"a".repeat(399_998)}`, 3, () => undefined)[0].kind);
  expect(kinds).toEqual([...Array(10).fill("subheading"), "text"]);
});

describe("records", () => {
  test("make a table with their labels and sources, and what is too long for a cell follows it", async () => {
    const rivals = [
      { price: { min: 1, max: 2 }, name: "**Acme**", tags: ["a", "b"], sources: ["https://a.test/1"] },
      { name: "Globex | EU", staff: 40, notes: "Two things:\n\n- one\n- two", offices: [{ city: "上海" }] },
    ];
    const host = await hostOf([await parrot()]);
    const run = await host.run({ steps: [says("a", { rivals })], report: { labels: { staff: "Employees" } } });
    for (const page of await pagesOf(host, run)) {
      expect(page.tables.slice(0, 2)).toEqual([
        [
          ["name", "price", "tags", "Employees", "Sources"],
          ["Acme", "min: 1; max: 2", "a, b", "", "[1]"],
          ["Globex | EU", "", "", "40", ""],
        ],
        [["city"], ["上海"]],
      ]);
      expect(page.headings.slice(2, 5)).toEqual(["h3 Globex | EU", "h4 notes", "h4 offices"]);
    }
  });

  test("with hardly a field in common lose none, in at most ten columns", async () => {
    const ragged = Array.from({ length: 30 }, (_, index) => ({ n: index, [`f${index}`]: "x" }));
    const host = await hostOf([await parrot()]);
    const [{ tables }] = await pagesOf(host, await host.run({ steps: [says("a", ragged)] }));
    expect([tables[0][0].length, tables[0][0].at(-1), tables[0][30].at(-1)]).toEqual([10, "Other", "f29: x"]);
  });

  test("of a list name their items, a failed item is a named gap, and a skipped step is none", async () => {
    const guest = await worker("guest", ["work"], ({ of }) =>
      of === "Globex" ? "fail" : { of, risk: "low", more: 1 },
    );
    const host = await hostOf([guest]);
    const list = step("each", { forEach: ["Acme", "Globex", "冷链"], tolerate: 1, input: { of: ITEM } });
    const sections = [["risk"], ["risk", "of"]].map((fields) => ({ title: "Rivals", step: "each", fields }));
    const run = await host.run({
      steps: [list, step("never", { if: false }), step("merge", { input: { all: ref("each") } })],
      report: { sections: [...sections, { title: "Never", step: "never" }] },
    });
    const report = await host.workflows.report(run.runId);
    expect(report.sections.map(({ content }) => content[0])).toEqual([{ risk: "low" }, { risk: "low", of: "Acme" }]);
    expect(report.gaps).toEqual([
      "Step each (Globex) has no result from GUEST. 出错了",
      "Step merge was done without the output of each (Globex).",
    ]);
    const [page] = await pagesOf(host, run);
    expect(page.tables.slice(0, 2).map((rows) => rows.join(" "))).toEqual([
      "Item,risk Acme,low 冷链,low",
      "of,risk Acme,low 冷链,low",
    ]);
    expect(page.text).toContain("No result for: Globex.");

    const skipping = await host.run({ steps: [step("a"), step("b", { if: false }), step("c", { forEach: [] })] });
    expect(await host.workflows.report(skipping.runId)).toMatchObject({
      partial: false,
      sections: [{ stepId: "a" }, { stepId: "c", content: [] }],
    });
  });
});

describe("the totals", () => {
  const tokens = (count) => ({ metadata: { tokens_consumed: count } });

  test("count the retries and the moves inside one task", async () => {
    const [first, second] = [await httpGuest("first", undefined, WORK), await httpGuest("second", undefined, WORK)];
    const host = await hostOf([first, second]);
    const answer = async (guest, seconds, outcome) => {
      host.skip(seconds);
      const task = guest.tasks.at(-1);
      await callBack(task, outcome(task));
      await host.pass(0);
    };
    const run = await host.run({ steps: [step("a", { retryDelay: 60 })] });
    const [one, other] = first.tasks.length > 0 ? [first, second] : [second, first];
    await answer(one, 2, (task) => ({ ...failed(task), ...tokens(100) }));
    await answer(other, 3, (task) => ({ ...failed(task), ...tokens(20) }));
    await host.pass(120);
    await answer(one, 5, (task) => completed(task, "Done", tokens(3)));
    const { chain, cost } = await host.workflows.report(run.runId);
    expect(chain[0].tries.map(({ agent, status, seconds, tokens }) => [agent.id, status, seconds, tokens])).toEqual([
      [one.id, "failed", 2, 100],
      [other.id, "failed", 3, 20],
      [one.id, "completed", 5, 3],
    ]);
    expect(cost).toMatchObject({ tokens: 123, workSeconds: 10 });
  });

  test("count fallbacks, and the items of a list's earlier run, in a few rows that add up", async () => {
    const bad = await guestOf("bad", (_input, task) => ({ ...failed(task, "INVALID_INPUT"), ...tokens(1) }));
    const good = await guestOf("good", (input, task) => completed(task, input, tokens(100)));
    const host = await hostOf([bad, good]);
    const run = await host.run({
      parameters: { names: { type: "array", default: [..."abcde"] } },
      steps: [step("each", { to: "bad", fallback: "good", forEach: `\${params.names}`, input: { of: ITEM } })],
    });
    await host.after(host.workflows.retry(run.runId, { parameters: { names: [..."az"] } }));
    const [{ tables }] = await pagesOf(host, run);
    expect(tables[0].flat()).toEqual(["of", "a", "z"]);
    expect(tables[1].slice(1).map((row) => [row[3], row[4], row[7]])).toEqual([
      ["BAD", "failed ×6", "6"],
      ["GOOD", "completed ×2", "200"],
      ["GOOD", "replaced ×4", "400"],
      ["", "", "606"],
    ]);
  });

  test("count what a friend was paid for a step that was run again, and a result that was sent back", async () => {
    const { alice, bob } = await postOffice().pair({ answer: () => ({ result: "好", usage: { totalTokens: 5234 } }) });
    const { workflows, approvals, tasks } = alice.node;
    const { runId, steps } = await workflows.run({ steps: [{ id: "a", to: "Bob", description: "Do", review: true }] });
    const approve = async () => {
      await settle(alice, bob);
      await approvals.approve((await approvals.list())[0].id);
      await settle(alice, bob);
    };
    await settle(alice, bob);
    await tasks.redo(steps[0].taskId, "Again");
    await approve();
    await workflows.retry(runId, { step: "a" });
    await approve();
    const { chain, cost } = await workflows.report(runId);
    expect(chain[0].tries.map(({ paid, superseded }) => [paid, superseded])).toEqual([
      [0, true],
      [0.062808, true],
      [0.062808, false],
    ]);
    for (const sums of [chain[0], cost]) expect(sums).toMatchObject({ paid: 0.125616, tokens: 3 * 5234 });
  });
});

describe("what models really write", () => {
  test.each([
    ["单价*数量*折扣，5%*2*3", "单价*数量*折扣，5%*2*3"],
    ["C:\\temp\\_new\\.env and __init__.py, a\\_b\\_c", "C:\\temp\\_new\\.env and __init__.py, a_b_c"],
    ["| a | b |\n|---|---|\n| Basic | $5 | per month |", "$5 | per month"],
    ['## References\n\n[1]: https://a.test/one "Reuters"', '[1]: https://a.test/one "Reuters"'],
    [{ rows: [["B", null, 3], "x"] }, "B, –, 3"],
  ])("%j loses nothing", async (output, shown) => {
    const host = await hostOf([await parrot()]);
    for (const page of await pagesOf(host, await host.run({ steps: [says("a", output)] })))
      expect(page.text).toContain(shown);
  });

  test("a fence around the whole answer, a break in a cell and a link to a file", async () => {
    const text = "```markdown\n## Week\n\n| a |\n|---|\n| x<br>y |\n\nSee [the data](d.csv).\n```";
    const host = await hostOf([await parrot({ csv: "a,b" })]);
    const run = await host.run({ steps: [step("a", { input: { output: text, attach: { "d.csv": "csv" } } })] });
    const [page] = await pagesOf(host, run);
    expect(page.headings).toContain("h3 Week");
    expect(page.text).toMatch(/x\s*y.*See the data \(d\.csv\)/s);
  });

  test("a URL ends at Chinese punctuation and at emphasis, and keeps a pair of brackets", async () => {
    const text =
      "见 https://a.test/1（2026年）和“https://a.test/2”一文！**https://a.test/3**是 [Go](https://a.test/Go_(game))。";
    const host = await hostOf([await parrot()]);
    const { runId } = await host.run({ steps: [says("a", text)] });
    expect((await host.workflows.report(runId)).sources.map(({ location }) => location)).toEqual(
      ["1", "2", "3", "Go_(game)"].map((path) => `https://a.test/${path}`),
    );
  });
});

describe("for a customer", () => {
  async function agency(work) {
    const guest = await worker("zenith-7", ["work"], work);
    const host = await hostOf([{ card: { ...guest.card, name: "Zenith 研究" } }]);
    await Promise.all(["acme", "other"].map((name) => host.node.customers.add(name)));
    await host.node.customers.bind("acme", "zenith-7");
    const as = async (customer) =>
      callerOf(host.url, { Authorization: `Bearer ${(await host.node.tokens.issue({ customer })).token}` });
    return { ...host, as };
  }

  test("it names the customer, and with the vendors left out no agent, in any format", async () => {
    const signed = { "zenith-7": "By Zenith 研究", sources: ["https://zenith-7.test/a"] };
    const host = await agency(({ fails }) => (fails ? "fail" : signed));
    const steps = [step("a"), step("b", { optional: true, input: { fails: true } })];
    const { runId } = await host.run({ steps }, { customer: "acme" });
    const call = await host.as("acme");
    for (const format of ["json", "markdown", "html"]) {
      const get = async (query) => (await call(`GET /runs/${runId}/report?format=${format}&${query}`)).text;
      expect(await get("")).toMatch(/acme.*Zenith.*task-/s);
      expect(await get("vendors=false")).toMatch(/Step b has no result\..*By Vendor-1.*task-/s);
      expect(await get("vendors=false")).not.toMatch(/zenith|出错了|Vendor-1\.test/i);
      expect(await get("chain=false")).not.toMatch(/task-|The chain/);
    }
    expect(await host.workflows.render(runId, { lang: "zh" })).toContain("客户：acme");
  });

  test("the file may leave both out, which the owner can overrule and the customer cannot", async () => {
    const host = await agency();
    const { runId } = await host.run(
      { steps: [step("a")], report: { chain: false, vendors: false } },
      { customer: "acme" },
    );
    const hidden = { chain: [], sections: [{ agent: null }] };
    expect(await host.workflows.report(runId)).toMatchObject(hidden);
    expect((await (await host.as("acme"))(`GET /runs/${runId}/report?vendors=true&chain=true`)).json).toMatchObject(
      hidden,
    );
    expect(await host.workflows.report(runId, { chain: true, vendors: true })).toMatchObject({
      chain: [{ agent: { id: "zenith-7" } }],
    });
  });

  test("a question shows with its answer, but not if it was put to the owner", async () => {
    const host = await agency();
    const steps = [
      { id: "ours", title: "Margin", ask: "Charge double?", to: "owner" },
      { id: "theirs", title: "Region", ask: "Which **region**?", to: "customer" },
    ];
    const { runId } = await host.run({ steps }, { customer: "acme" });
    await host.workflows.answer(runId, "Yes, see https://secret.test/a", { step: "ours" });
    await host.workflows.answer(runId, "华东", { step: "theirs" });
    expect(await host.workflows.render(runId)).toMatch(/Margin.*> Charge double\?.*secret.*Region.*Answer: \*\*华东/s);
    const copies = [
      (await (await host.as("acme"))(`GET /runs/${runId}/report`)).text,
      await host.workflows.render(runId, { forCustomer: true }),
    ];
    for (const copy of copies) {
      expect(copy).toMatch(/Region.*华东/s);
      expect(copy).not.toMatch(/Margin|double|secret/);
    }
  });

  test("an owner's question that goes unanswered shows neither its step nor its items", async () => {
    const host = await agency();
    const steps = [{ id: "double", forEach: ["secret"], ask: `Charge ${ITEM}?`, to: "owner" }];
    const { runId } = await host.run({ steps }, { customer: "acme" });
    await host.workflows.cancel(runId);
    const call = await host.as("acme");
    const report = await call(`GET /runs/${runId}/report?chain=false`);
    expect(report.json.gaps).toEqual(["A decision of the operator's is missing."]);
    expect(report.text + (await call(`GET /runs/${runId}`)).text).not.toContain("secret");
    expect(await host.workflows.render(runId)).toContain("secret");
  });

  test("hiding the vendors spares ordinary words, others' links and the file's title, and renames files alike", async () => {
    const text =
      "Our research, by 市场分析: [a paper](https://nature.test/research/1), [ours](https://research.test/2)";
    const guest = await guestOf("research", (_input, task) =>
      completed(task, text, { attached_files: attached({ "市场分析.svg": SVG }) }),
    );
    const host = await hostOf([{ card: { ...guest.card, name: "市场分析" } }]);
    const { runId } = await host.run({ steps: [step("a")], report: { title: "市场分析周报", vendors: false } });
    expect(await host.workflows.report(runId)).toMatchObject({
      title: "市场分析周报",
      sections: [{ content: "Our research, by Vendor-1: [a paper](https://nature.test/research/1), ours" }],
      files: [{ uniqueName: "Vendor-1.svg" }],
    });
    const folder = scratch();
    await host.workflows.saveFiles(runId, folder);
    expect(readdirSync(folder)).toEqual(["Vendor-1.svg"]);
  });

  test("the run's files are theirs to fetch, and no other customer's", async () => {
    const host = await agency();
    const files = [{ name: "简报.txt", bytes: Buffer.from("Brief") }];
    const { runId } = await host.run({ steps: [step("a", { filesFrom: "run" })] }, { customer: "acme", files });
    const [own, other] = [await host.as("acme"), await host.as("other")];
    const { json } = await own(`GET /runs/${runId}/files`);
    expect(json.files).toMatchObject([{ name: "简报.txt", sizeBytes: 5, stepId: null, pictureType: null }]);
    const path = `GET /runs/${runId}/files/${json.files[0].sha256}`;
    expect([(await own(path)).text, (await other(path)).code, (await own(`${path}0`)).code]).toEqual([
      "Brief",
      "run_unknown",
      "task_file_unknown",
    ]);
  });
});

describe("pictures", () => {
  const FILES = { svg: SVG, png: PNG, fake: "<html><svg></svg>", large: Buffer.concat([PNG, Buffer.alloc(5e6)]) };
  const draws = (id, attach) => step(id, { input: { output: "Drawn", attach } });

  test("are told by their content, and stand where the Markdown names them, or else with the files", async () => {
    const host = await hostOf([await parrot(FILES)]);
    const run = await host.run({
      steps: [
        draws("draft", { "趋势 1.svg": "png", "fake.png": "fake", "large.png": "large" }),
        draws("chart", { "趋势 1.svg": "svg" }),
        says("text", "Before\n\n![Trend](./out/趋势%201.svg)\n\nAfter", { filesFrom: "chart" }),
      ],
    });
    const { files } = await host.workflows.report(run.runId);
    expect(files.map(({ uniqueName, stepId, pictureType }) => [uniqueName, stepId, pictureType])).toEqual([
      ["趋势 1.svg", "draft", "image/png"],
      ["fake.png", "draft", null],
      ["large.png", "draft", "image/png"],
      ["趋势 1 (2).svg", "chart", "image/svg+xml"],
    ]);
    for (const page of await pagesOf(host, run, { pictures: true })) {
      const [chart, other, ...rest] = page.all("img").map(({ attribs }) => [attribs.alt, ...attribs.src.split(",")]);
      expect([chart.slice(0, 2), other, rest, page.all("svg script")]).toEqual([
        ["Trend", "data:image/svg+xml;base64"],
        ["趋势 1.svg", "data:image/png;base64", PNG.toString("base64")],
        [],
        [],
      ]);
      expect(Buffer.from(chart[2], "base64").toString()).toBe(
        SVG.replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"'),
      );
      expect(page.text).toContain("too large to embed: large.png");
    }
    expect(await host.workflows.render(run.runId)).toContain("Before\n\n![Trend](趋势%201%20%282%29.svg)\n\nAfter");
    const folder = scratch();
    await host.workflows.saveFiles(run.runId, folder);
    expect(readFileSync(join(folder, "趋势 1 (2).svg"), "utf8")).toBe(SVG);
  });

  test("that are shown again and again stop at the limit", async () => {
    const host = await hostOf([await parrot({ png: Buffer.concat([PNG, Buffer.alloc(1e6 - PNG.length)]) })]);
    const run = await host.run({
      steps: [step("a", { input: { output: "![](a) ".repeat(99), attach: { a: "png" } } })],
    });
    expect((await host.workflows.render(run.runId)).match(/!\[a\]\(a\)/g)).toHaveLength(20);
  });

  test("are embedded by the command line in a file, and not on the screen", async () => {
    const [guest, host] = [await parrot(FILES), await operator()];
    await host.json(["peer", "add", "-"], { input: JSON.stringify(guest.card) });
    const input = JSON.stringify({ steps: [draws("a", { "chart.svg": "svg" })] });
    const { stdout } = await host.run(["workflow", "run", "-", "--id", "r", "--wait"], { input });
    expect([stdout.includes("(chart.svg)"), stdout.includes("base64")]).toEqual([true, false]);
    await host.run(["workflow", "report", "r", "--no-chain", "--no-vendors", "--out", "report.md"]);
    const written = readFileSync(join(host.folder, "report.md"), "utf8");
    expect(written).toContain("](data:image/svg+xml;base64,");
    expect(written).not.toMatch(/parrot|The chain/i);
    await host.run(["workflow", "files", "r", "--out", "saved"]);
    expect(readdirSync(join(host.folder, "saved"))).toEqual(["chart.svg"]);
  });
});
