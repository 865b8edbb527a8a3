import { expect, test } from "vitest";
import { auditActions } from "./audit.js";
import { consoleWords, terms } from "./console.js";
import { guestWords } from "./guests.js";
import { help } from "./help.js";
import { customerWords, ledgerWords, notes, noticeLines, ownLines, questions } from "./notes.js";
import { systemLang } from "./phrase.js";
import { problems } from "./problems.js";
import { fieldWords, reportWords } from "./report.js";
import { screens } from "./screens.js";
import { words } from "./words.js";

const phrases = [
  ...[auditActions, consoleWords, customerWords, fieldWords, terms].flatMap(Object.values),
  ...[guestWords, help, ledgerWords, noticeLines, ownLines, notes, questions, reportWords, screens, words].flatMap(
    Object.values,
  ),
  ...Object.values(problems).flatMap(({ message, remedy }) => [message, remedy]),
];
const blanks = (text) => [...new Set(text.match(/\{\w+\}/g))].sort();

test("every phrase has the same blanks in both languages", () => {
  for (const [en, zh] of phrases) expect(blanks(zh), en).toEqual(blanks(en));
});

test("every phrase of more than one word is translated", () => {
  expect(phrases.filter(([en, zh]) => /[a-z] [a-z]/i.test(en) && !/\p{Script=Han}/u.test(zh))).toEqual([]);
});

test("the locale chooses the language, in the order that POSIX gives", () => {
  expect(systemLang({ LANG: "zh_CN.UTF-8" })).toBe("zh");
  expect(systemLang({ LANG: "zh_CN.UTF-8", LC_ALL: "C" })).toBe("en");
  expect(systemLang({ LANG: "en_GB.UTF-8", LC_MESSAGES: "zh_TW" })).toBe("zh");
});

test("no problem's code is defined twice", async () => {
  const files = Object.values(import.meta.glob("./problems/*.ts", { eager: true }));
  const codes = files
    .flatMap(Object.entries)
    .flatMap(([name, group]) => (name.endsWith("Problems") ? Object.keys(group) : []));
  expect(codes.sort()).toEqual(Object.keys(problems).sort());
});
