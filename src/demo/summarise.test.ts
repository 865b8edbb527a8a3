import { expect, test } from "vitest";
import { summarise } from "./summarise.js";

test("picks five of the document's own sentences, in order, and leaves out the aside and the code", () => {
  const sentences = [
    "Bees carry pollen between flowers.",
    "Flowers feed bees with nectar.",
    "Yesterday somebody mislaid umbrellas.",
    "Bees turn nectar into honey.",
    "Honey feeds bees through winter.",
    "Without pollen, flowers set no seed before winter.",
  ];
  const summary = summarise(`# Bees\n\n${sentences.join(" ")}\n\n\`\`\`\nbees bees bees.\n\`\`\`\n`);
  expect(summary.split("\n")).toEqual(sentences.toSpliced(2, 1).map((sentence) => `- ${sentence}`));
});

test("splits Chinese, and has something to say about a text with no sentence", () => {
  expect(summarise("邮件历史悠久。邮件人人可用。")).toBe("- 邮件历史悠久。\n- 邮件人人可用。");
  expect(summarise("# hello")).toBe("- # hello");
});
