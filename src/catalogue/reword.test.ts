import { expect, test } from "vitest";
import { explain, problem } from "../base/error.js";
import { botConsole } from "./bots.js";
import { consoleWords } from "./console.js";
import { detailNames, detailValues, errorNames, rarerActions } from "./console-records.js";
import { consoleMessages, consoleNotes, consoleRemedies, fieldNames } from "./console-remedies.js";
import { setupConsole } from "./console-setup.js";
import { notes, questions } from "./notes.js";
import { fill } from "./phrase.js";
import { problems } from "./problems.js";
import { forConsole, NOT_FOR_CONSOLE, reworded, rewordingsOf } from "./reword.js";

const LANGS = ["en", "zh"] as const;
/** Apart from the pattern that the console goes by. */
const TERMINAL = /errandry [a-z]|--[a-z]|openapi|Idempotency|Authorization|Bearer|standard input|标准输入|请求头/;
const blanksOf = (text) => [...new Set(text.match(/(?<=\{)\w+(?=\})/g))].sort();
const samples = (...phrases) => Object.fromEntries(blanksOf(phrases.join()).map((name) => [name, `<${name}>`]));
const sample = (code) => problem(code, samples(problems[code].message, problems[code].remedy));
const shown = (what, lang = "en") => forConsole({ error: explain(what, lang) }, lang).error;

test.each(LANGS)("no problem reaches the console with a command, a flag or a header in it (%s)", (lang) => {
  for (const code of Object.keys(problems)) {
    const advised = { ...problem("peer_inactive", { peer: "Bob", status: "paused" }), advice: sample(code) };
    for (const { message, remedy } of [shown(sample(code), lang), shown(advised, lang)]) {
      expect(`${message} ${remedy}`, code).not.toMatch(TERMINAL);
      expect(`${message} ${remedy}`, code).not.toMatch(NOT_FOR_CONSOLE);
      expect(Math.min(message.length, remedy.length), code).toBeGreaterThan(1);
    }
  }
});

test.each(LANGS)("nor does an event or an approval's question (%s)", (lang) => {
  const events = Object.entries(notes).map(([event, phrase]) => ({ event, note: fill(phrase, lang, samples(phrase)) }));
  const asked = Object.entries(questions).map(([kind, phrase]) => ({
    kind,
    question: fill(phrase, lang, samples(phrase)),
  }));
  expect(JSON.stringify(forConsole([events, asked], lang))).not.toMatch(TERMINAL);
});

test.each(LANGS)("each stand-in is what its problem shows, with that problem's blanks (%s)", (lang) => {
  for (const [part, all] of Object.entries({ message: consoleMessages, remedy: consoleRemedies })) {
    for (const [code, phrase] of all.flatMap(([codes, phrase]) => codes.map((each) => [each, phrase]))) {
      expect(shown(sample(code), lang)[part], code).toBe(fill(phrase, lang, samples(phrase)));
    }
  }
});

test("the console's further phrases are in both languages", () => {
  const tables = [consoleNotes, fieldNames, errorNames, rarerActions, detailNames, detailValues];
  for (const [en, zh] of [
    ...tables.flatMap(Object.values),
    ...[...consoleMessages, ...consoleRemedies].map(([, each]) => each),
  ]) {
    expect(blanksOf(zh), en).toEqual(blanksOf(en));
    if (/[a-z] [a-z]/.test(en)) expect(zh).toMatch(/\p{Script=Han}/u);
  }
});

test("the console's own words name a command only where no page could do its work", () => {
  const own = Object.entries(consoleWords).filter(([key]) => !(key in setupConsole || key in botConsole));
  // These are the command line's, in tables that the two share.
  const unused = ["notAccepted", "noInvoices", "issueIt", "settleIt", "offeredBy_peer", "noVendors", "decideVendor"];
  const naming = own.filter(([key, [en]]) => TERMINAL.test(en) && !unused.includes(key)).map(([key]) => key);
  expect(naming).toEqual(["offlineRemedy", "signInHint", "noWorkerRemedy"]);
});

test("a problem that has no stand-in keeps its other sentences, and names the page", () => {
  const later = {
    message: ["{name} is locked.", "{name} 已锁定。"],
    remedy: [
      'Wait a minute. Or run "errandry mail set --unlock {name}".',
      "请稍等。或运行“errandry mail set --unlock {name}”。",
    ],
  };
  const inConsole = (lang) => reworded(fill(later.remedy, lang, { name: "x" }), rewordingsOf({ later }, lang));
  expect(inConsole("en")).toMatchObject({
    text: 'Wait a minute. See the page "Mailbox".',
    place: { path: ["setup", "mailbox"] },
  });
  expect(inConsole("zh").text).toBe("请稍等。请查看“邮箱”页面。");
});

test("a request's field is named as the form names it", () => {
  const missing = { ...problem("field_missing", { field: "source" }), advice: problem("request_shape") };
  expect(shown(missing)).toMatchObject({
    message: "The invite, card or URL is missing or empty.",
    remedy: "Check what you entered. Then try again.",
  });
  expect(shown(problem("field_missing", { field: "name" })).message).toBe("The field name is missing.");
});

test("what a peer, a person or a program wrote stays as it is", () => {
  const said = explain(problem("no_match"), "en");
  const answer = () => ({
    description: said.remedy,
    output: { ...said },
    messages: [{ body: { error: { ...said } } }],
    records: { collection: "logs", items: [{ ...said }] },
  });
  expect(forConsole(answer(), "en")).toEqual(answer());
  const failed = problem("program_failed", { status: "1", detail: "unknown flag --fast" });
  expect(shown(failed).message).toBe("The runner ended with 1. unknown flag --fast");
});
