// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is the workflows' own syntax
import { readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { DEFAULT_JSON_LIMITS } from "../base/json/json.js";
import { matchInstruction } from "./parameters.js";
import { readTemplate, readWorkflow } from "./read.js";
import { fillReferences } from "./references.js";
import { workflowShape } from "./shape.js";

const LIMITS = { ...DEFAULT_JSON_LIMITS, maxWorkflowSteps: 3 };
const EXAMPLE = readFileSync("examples/intelligence/workflow.yaml", "utf8");
const read = (text, parameters = {}) => readWorkflow(text, "w.yaml", parameters, LIMITS);
const A = "steps:\n  - id: a\n    capability: x\n";

function refusal(work) {
  try {
    work();
  } catch ({ code, message }) {
    return [code, Number(/^w\.yaml, line (\d+): /.exec(message)?.[1])];
  }
}

test("schemas/workflow.schema.json is current, and passes the example; npm run schemas writes it", async () => {
  const schema = z.toJSONSchema(workflowShape, { io: "input" });
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot("../../schemas/workflow.schema.json");
  const fits = new Ajv2020().compile(schema);
  expect([fits(parse(EXAMPLE)), fits(parse(`${A}    optinal: true`))]).toEqual([true, false]);
});

test.each([
  ["", "workflow_empty", 1],
  [`${A}   input: 1`, "workflow_malformed", 4],
  [`${A}    capability: y`, "workflow_malformed", 4],
  [`${A}---\n${A}`, "workflow_malformed", 4],
  [`${A}    input: !secret x`, "workflow_malformed", 4],
  [`${A}    input: {id: 12345678901234567890}`, "json_unsafe_number", 4],
  [`${A}    input: {id: 0x20000000000001}`, "json_unsafe_number", 4],
  [`${A}    input: {id: 9007199254740993.0}`, "json_unsafe_number", 4],
  [`${A}    input: {1: a, "1": b}`, "workflow_malformed", 4],
  [`${A}    input: {{topic}}`, "workflow_key_invalid", 4],
  [`${A}    input: !!omap [a: 1]`, "workflow_malformed", 4],
  [`${A}    input: *nope`, "workflow_malformed", 4],
  [`${A}    timeout: 30`, "duration_invalid", 4],
  [`parameters: {p: {default: null}}\n${A}    to: \${params.p}`, "field_missing", 5],
  [`${A}    optinal: true`, "workflow_field_unknown", 4],
  [`${A}    optional: yes`, "field_invalid", 4],
  [`${A}    maxRetries: "2.5"`, "field_invalid", 4],
  [`${A}    budget: "1,000"`, "field_invalid", 4],
  [`${A}    budget:`, "field_invalid", 4],
  [`${A}    title：调研\n    to: b`, "workflow_full_width", 4],
  [`defaults: {to: b}\n${A}`, "workflow_field_unknown", 1],
  [`${A}  - capability: x`, "field_missing", 4],
  [`${A}  - {id: a, capability: x}`, "step_repeated", 4],
  [`${A}    needs:\n      - b`, "step_unknown", 5],
  [`${A}    input:\n      x: 1\n      y: see \${steps.b.c}`, "step_unknown", 6],
  [`${A}    needs: a`, "steps_in_cycle", 4],
  [`${A}  - {id: b, needs: [a, c]}\n  - {id: c, description: "\${steps.b}"}`, "steps_in_cycle", 4],
  [`${A}    title: \${step.a}`, "reference_invalid", 4],
  [`${A}    title: \${steps.a`, "reference_invalid", 4],
  [`${A}    title: \${params.topic}`, "parameter_unknown", 4],
  [`${A}  - {id: b, to: "\${steps.a.who}"}`, "reference_misplaced", 4],
  [`parameters:\n  topic:\n${A}`, "parameter_missing", 2],
  [`${A}report:\n  sections:\n    - {title: T, step: b}`, "step_unknown", 6],
  [`${A}  - id: b\n  - id: c\n  - id: d`, "too_many_steps", 6],
  ['{"task_chain": [\n\t{"task_id": "a", "capability_id": "x",\n\t "depends_on": "b"}]}', "step_unknown", 3],
  [
    'Here:\n```json\n{"task_chain": [{"task_id": "a", "capability_id": "x",\n"depend_on": "b"}]}\n```',
    "workflow_field_unknown",
    4,
  ],
])("refuses %j as %s, on line %i", (text, code, line) => expect(refusal(() => read(text))).toEqual([code, line]));

test("a parameter keeps its type where it stands alone, and is text wherever it came from", () => {
  const parameters = "parameters: {n: {default: 1}, tags: {type: array}, topic: , scope: {default: null}}\n";
  const input =
    '    input: {n: "${params.n}", tags: "${params.tags}", s: "${params.scope}", t: "$${x} ${params.topic}"}';
  const given = { n: "２０", tags: "甲、乙, c", topic: "${steps.a}" };
  expect(read(parameters + A + input, given).steps[0]).toMatchObject({ needs: [], slots: [] });
  expect(read(parameters + A + input, given).steps[0].ask.input).toEqual({
    n: 20,
    tags: ["甲", "乙", "c"],
    t: "${x} ${steps.a}",
  });
  expect(refusal(() => read(parameters + A, { ...given, n: "many" }))).toEqual(["schema_type_wrong", 1]);
  expect(refusal(() => read(parameters + A, { ...given, topc: "x" }))).toEqual(["parameter_unknown", 1]);
});

test("a step takes whole outputs and fields, as values or as text, and nothing in them is read again", () => {
  const input =
    '{all: "${steps.a}", text: "${steps.a}", one: "${steps.a.list[1]}", line: "n=${steps.a.list}", gone: "${steps.b}"}';
  const { ask, slots, needs } = read(`${A}  - {id: b}\n  - {id: c, input: ${input}}`).steps[2];
  const output = { list: [1, "${steps.b}"] };
  const fill = (outputs) =>
    fillReferences(
      ask,
      slots,
      { outputs: new Map(outputs), skipped: new Set(), variables: {} },
      LIMITS,
      ([field]) => field === "text",
    ).input;
  expect(needs).toEqual(["a", "b"]);
  expect(fill([["a", output]])).toEqual({
    all: output,
    text: JSON.stringify(output),
    one: "${steps.b}",
    line: 'n=[1,"${steps.b}"]',
  });
  expect(() => fill([["a", {}]])).toThrow('lacks "a.list.1"');
  expect(() => fill([])).toThrow("cannot do without");
});

test("in a task chain, only the id of an earlier step stands for its output", () => {
  const link = (task_id, depends_on, input) => ({ task_id, capability_id: "x", depends_on, input });
  const chain = [
    link("t.1", null, { a: "t.3" }),
    link("t.2", "t.1"),
    link("t.3", ["t.2"], { a: ["t.1"], b: "${steps.x}" }),
  ];
  const { steps, warnings, ...limits } = read(
    JSON.stringify({ budget: 0.5, deadline: "5m", manual: true, task_chain: chain }),
  );
  const [first, , third] = steps;
  expect(limits).toMatchObject({ budget: 0.5, deadline: "5m", manual: true });
  expect([first.slots, warnings]).toMatchObject([[], [{ code: "step_not_depended_on", blanks: { step: "t.3" } }]]);
  expect(third.ask.input.a).toEqual(["${steps.t.1}"]);
  expect(third.slots).toEqual([{ path: ["input", "a", "0"], parts: [{ stepId: "t.1", fields: [] }] }]);
});

test.each([
  ["帮我分析一下工业数字孪生平台这个赛道，看看主要竞品在做什么，给我一份分析报告", "工业数字孪生平台"],
  ["分析工业数字孪生平台赛道竞争态势", "工业数字孪生平台"],
  ["调研一下汽车行业的质检软件市场。", "汽车行业的质检软件"],
  ["Please analyze the home battery market for me", "home battery"],
  ["帮我分析下工业数字孪生平台赛道", "工业数字孪生平台"],
  ["请分析分析下沉电商市场", "下沉电商"],
  ["幫我分析一下，工業數字孿生平台這個賽道", "工業數字孿生平台"],
  ["帮我做一份工业数字孪生平台的竞品分析", "工业数字孪生平台"],
  ["帮我分析一下这个赛道", undefined],
  ["把这份研究报告翻译成英文并发给市场部", undefined],
  ["Translate this research paper for the industry conference", undefined],
])("the example's patterns read %s", (instruction, topic) =>
  expect(matchInstruction(readTemplate(EXAMPLE, "w.yaml", LIMITS).when, instruction)?.topic).toBe(topic),
);

test.each([
  [A, "template_unnamed", 1],
  [`name: t\nwhen: "(a"\n${A}`, "pattern_invalid", 2],
  [`name: t\nwhen: "(?<topic>.+)"\n${A}`, "parameter_unknown", 2],
  [`name: t\nwhen: go\nparameters: {topic: }\n${A}`, "pattern_lacks_parameter", 2],
])("refuses the template %j", (text, code, line) =>
  expect(refusal(() => readTemplate(text, "w.yaml", LIMITS))).toEqual([code, line]),
);

test("ids may be numbers, a title may have one language, and a template may use a field of a parameter", () => {
  const { steps, layout } = read("steps: [{id: 1}, {id: 2, needs: 1}]\nreport: {title: {zh: 你好}}");
  expect([steps[1].needs, layout.title]).toEqual([["1"], ["你好", "你好"]]);
  const template = `name: t\nparameters: {o: {type: object}}\n${A}    title: \${params.o.k}`;
  expect(readTemplate(template, "w.yaml", LIMITS).name).toBe("t");
});

test.each(["Weekly report", "竞品分析（周报）", "Q3/Q4 review v1.2"])("a workflow may be named %s", (name) =>
  expect(readTemplate(`name: ${name}\n${A}`, "w.yaml", LIMITS).name).toBe(name),
);

test("an alias means the latest anchor before it, and a merge gives way to the mapping's own keys", () => {
  const input = "{a: &x 1, b: &m {p: *x, q: 2}, c: &x 3, d: {<<: *m, q: *x}, e: *m}";
  expect(read(`${A}    input: ${input}`).steps[0].ask.input).toMatchObject({ d: { p: 1, q: 3 }, e: { p: 1, q: 2 } });
});

test.each([
  ['    maxRetries: "2"\n    retryDelay: " 1.5"', "    maxRetries: 2\n    retryDelay: 1.5"],
  ['    budget: "０.５"\nbudget: "3"', "    budget: 0.5\nbudget: 3"],
  ['    review: "True"\n    optional: "false"\nmanual: "true"', "    review: true\nmanual: true"],
  ["    priority: High\n    outputFormat: Markdown", "    priority: high\n    outputFormat: markdown"],
  ["    title:\n    requirements:\nparameters:\nname:", ""],
  ["    title: 2026", '    title: "2026"'],
  ["\u00a0 \u00a0 input:\n      topic:\u00a0a\u00a0b", '    input: {topic: "a\u00a0b"}'],
  ['    input: ${params.n}\nparameters: {n: {type: Integer, default: "3"}}', "    input: 3"],
])("%j is read as %j", (typed, clean) => {
  expect({ ...read(A + typed), at: null }).toEqual({ ...read(A + clean), at: null });
});

test("a comment may stand above JSON, and the lines keep their numbers", () => {
  const text = '// exported today\n{"steps": [\n{"id": "a", "needs": "b"}]}';
  expect(refusal(() => read(text))).toEqual(["step_unknown", 3]);
});

test.each([
  ["defaults: &shared {capability: x, maxRetries: 5}\nsteps:\n"],
  ["x-parts: {step: &shared {capability: x, maxRetries: 5}}\nsteps:\n"],
  ["steps:\n  - &shared {id: first, capability: x, maxRetries: 5}\n"],
])("150 steps may share the anchor of %j", (start) => {
  const text = start + Array.from({ length: 150 }, (_, n) => `  - {<<: *shared, id: s${n}}\n`).join("");
  const { steps } = readWorkflow(text, "w.yaml", {}, { ...LIMITS, maxWorkflowSteps: 1000 });
  expect(steps.at(-1)).toMatchObject({ id: "s149", ways: [{ capability: "x" }], retry: { maxRetries: 5 } });
});

test("aliases that multiply each other are refused before they are written out", () => {
  const levels = Array.from({ length: 12 }, (_, n) => `l${n + 1}: &l${n + 1} [${Array(9).fill(`*l${n}`)}]\n`);
  expect(() => read(`l0: &l0 [x]\n${levels.join("")}${A}`)).toThrow("more than 500000 values");
});
