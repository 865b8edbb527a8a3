import { expect, test } from "vitest";
import { answersIn } from "./answers.js";

const approval = (number) => ({ number, asked: { kind: "approval" }, choices: [] });
const question = (number, choices = []) => ({ number, asked: { kind: "step" }, choices });
const read = (prompts, text) => answersIn(prompts, text)?.map(({ prompt, value }) => [prompt.number, value]) ?? null;

const FOOTER = "This message is confidential and may be privileged.\nIf you are not the intended recipient, delete it.";

test.each([
  ["Yes please", true],
  ["#1 no", false],
  ["好的，谢谢", true],
  ["yes\nAnn Lee", true],
  ["Yes\n\nBest regards,\nAnn, Head of First Aid", true],
  [`No\n\n${FOOTER}`, false],
  ["yes?", null],
  ["yesterday", null],
  ["Yes\nSorry, I meant no", null],
  ["Yes\nplease wait until Monday", null],
  [`Yes\nbut only if ${"it is cheap and ".repeat(8)}`, null],
  ["Yes\nThanks\nP.S. ask Bob", null],
  ["同意\n请先不要付款", null],
])("%j to one approval is %j", (text, value) => {
  expect(read([approval(1)], text)).toEqual(value === null ? null : [[1, value]]);
});

test("one question takes any text, and one with choices only those", () => {
  expect(read([question(1)], "1.5 million")).toEqual([[1, "1.5 million"]]);
  expect(["EUROPE", "Africa"].map((text) => read([question(1, ["Asia", "Europe"])], text))).toEqual([
    [[1, "Europe"]],
    null,
  ]);
});

test.each(["yes", "2 weeks", "2.5 million", "#1 yes\nAnn Lee\n2 Park Avenue", "1 yes\n1 no", "#1 yes\n#3 no"])(
  "%j to a digest is unclear",
  (text) => expect(read([approval(1), question(2)], text)).toBeNull(),
);
