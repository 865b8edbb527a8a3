import { expect, test } from "vitest";
import { matcherFor } from "./match.js";

const cardOf = (skill, description = "") => {
  const [name, detail = null] = skill.split("=");
  return { skills: name ? [{ name, detail }] : [], capabilities: [], description };
};

test.each([
  ["Translate this into French", "translation"],
  ["请把下面的话译成法语", "translation"],
  ["Summarize the paper", "摘要"],
  ["找好友帮忙整理这份资料", "整理"],
  ["Review my pull request", "code-review"],
  ["Fix the flaky tests", "unitTesting"],
  ["帮我养护多肉植物", "多肉植物养护"],
  ["ＳＱＬ查询太慢", "database"],
  ["Identify these mushrooms", "mycology=Identifies wild mushrooms"],
  ["帮我做数据处理", "数据处理"],
  ["fix my C++ build", "C++"],
  ["把這份合同翻譯成英文", "translation"],
  ["Analyse this stock", "股票分析"],
  ["用Python写个爬虫", "python"],
])("%j fits the skill %j", (task, skill) => {
  expect(matcherFor([task])(cardOf(skill))?.skills).toEqual([skill.split("=")[0]]);
});

test.each([
  ["Translate this document", "ocr=Reads scanned documents", ""],
  ["帮我处理一下这份文件", "翻译", "乐于助人的 Agent，可以帮忙处理文件"],
  ["Can you help me with a task?", "", "A helpful OpenClaw agent that can help with any task"],
  ["Plan a garden", "", "Makes a plan for anything"],
  [`Water my plants. ${"Lorem ipsum. ".repeat(40)}Translate.`, "translation", ""],
  ["What is the organ that makes insulin", "整理", ""],
  ["Review my divorce settlement", "code review=Reviews patches", "Reviews code"],
  ["Analyse my blood results", "股票分析", ""],
  ["Explain the function of the liver", "code review", ""],
  ["constructor __proto__", "cooking", ""],
])("%j does not fit %j", (task, skill, description) => {
  expect(matcherFor([task])(cardOf(skill, description))).toBeNull();
});

test("only a task's first 50 texts count, so that many requirements cannot hold up the node", () => {
  const fitAfter = (count) => matcherFor([...Array(count).fill("x"), "Translate this"])(cardOf("translation"));
  expect(fitAfter(49)).not.toBeNull();
  expect(fitAfter(50)).toBeNull();
});

test("a card gains nothing by saying a word many times", () => {
  const score = (card) => matcherFor(["Translate this"])(card).score;
  expect(score(cardOf("translation=translate translate 翻译", "translator"))).toBe(score(cardOf("translation")));
});

test.each(["Translate this contract", "把这份合同翻译成英文"])("%j is for a translator before a lawyer", (task) => {
  const score = (skill) => matcherFor([task])(cardOf(skill)).score;
  expect(score("翻译")).toBeGreaterThan(score("法律咨询"));
});
