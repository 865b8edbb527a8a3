import { expect, test } from "vitest";
import { answerIn } from "./reasoning.js";

test.each([
  "<think>\nHm.\n</think>\n\nRivals",
  "\n<think></think>Rivals",
  "<Thinking>İ wonder.</Thinking> Rivals",
  "<thought>Hm.</thought>Rivals",
  "<reasoning>Hm.</reasoning>\nRivals",
  "<seed:think>Hm.</seed:think>Rivals",
  "◁think▷嗯。◁/think▷Rivals",
  "[THINK]Hm.[/THINK]Rivals",
  "<|channel>thought\nHm.<channel|>Rivals",
  "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Rivals",
  "<|begin_of_thought|>Hm.<|end_of_thought|><|begin_of_solution|>Rivals<|end_of_solution|>",
  "<think>Hm.</think>\n<answer>\nRivals\n</answer>",
  "<think>Hm.</think>\n<think>And yet.</think>\nRivals",
  "<think>I end with `</think>` soon.</think>Rivals",
  "The user wants rivals.\n</think>\n\nRivals",
  "Hm.</think>Rivals",
  "</think>\nRivals",
  "Hm.\n</thinking>\nRivals",
  "Hm. </think> Rivals",
  "用户想要对手。</think>Rivals",
  'I will say "Rivals"</think>Rivals',
  "A draft:\n```\nx\n```</think>Rivals",
  "I close with </think> later.\n</think>\nRivals",
  "analysisWe need to list them.assistantfinalRivals",
  "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final <|constrain|>json<|message|>Rivals",
  "<|channel|>final<|message|>Rivals<|return|>",
  "<think>Hm.</think><|begin_of_box|>Rivals<|end_of_box|>",
  "Rivals<|im_end|>\n",
  "\n\nRivals",
  "<think> so be it </think> Rivals",
])("the answer in %j is the last word", (content) => expect(answerIn(content, "List rivals")).toBe("Rivals"));

test.each(["<think>The user wants", "<think>Hm.</think>\n", "[THINK]Hm"])("%j has no answer", (content) =>
  expect(answerIn(content, "List rivals")).toBe(""),
);

test.each([
  ["  Rivals\n", "List rivals"],
  ["R1 writes <think>, reasons, and writes </think>.", "How does R1 work?"],
  ["Split the text at `</think>`.", "How do I drop R1's reasoning?"],
  ["Look for the </think> tag.", "How do I drop R1's reasoning?"],
  ['<case><reason id="1">Late</reason></case>', "As XML"],
  ["<reasoning>Because.</reasoning><answer>4</answer>", "Put your steps in <reasoning> tags"],
  ["Bonjour</think>monde", "Translate: Hello</think>world"],
  ["R1 ends its reasoning with </think>. Split there.", "How does R1 work?"],
  ["R1 ends its reasoning with </think>", "How does R1 work?"],
  ["R1 用</think>结束推理，标记是</think>。", "R1 怎样工作？"],
  ["Split at **</think>** first.", "How do I drop R1's reasoning?"],
  ["Use `text.partition(END or </think>[0])`", "How do I drop R1's reasoning?"],
  ["It prints:\n```\nHm.\n</think>\n4\n```", "How does R1 work?"],
  ['{"sample": "Hm.</think>4"}', "Make a test case"],
  ["<think> opens R1's reasoning.", "What is <think>?"],
  ["<think> and </think> enclose R1's reasoning.", "What is <think>?"],
  ["<reason>Late</reason>\n<action>Refund</action>", "Decide, as XML"],
  ["Analysis: they are three.", "List rivals"],
  ["<|im_start|>user\nHello<|im_end|>", "Write a turn in ChatML"],
  ["It is <|im_end|>", "What ends a turn in ChatML?"],
  ["<|im_end|>", "What ends a turn in ChatML?"],
  ["<answer>4</answer>", "Add 2 and 2"],
])("%j is all answer, to %j", (content, asked) => expect(answerIn(content, asked)).toBe(content));

test("an answer about the marks keeps them, and loses the reasoning before it", () => {
  const answer = "It closes with </think>\nand goes on.";
  expect(answerIn(`<think>Hm.</think>${answer}`, "Explain <think>")).toBe(answer);
});
