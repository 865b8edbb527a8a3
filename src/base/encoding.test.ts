import { createMultibyteEncoder } from "@exodus/bytes/multi-byte.js";
import { createSinglebyteEncoder } from "@exodus/bytes/single-byte.js";
import { expect, test } from "vitest";
import { encodingOf, guessText, savedText } from "./encoding.js";

const [gbk, big5, shiftJis] = ["gbk", "big5", "shift_jis"].map((name) => createMultibyteEncoder(name));

test.each([
  "杭州",
  `steps:\n${"  - id: a step in plain English\n".repeat(9000)}    topic: 冷链\n`,
  `id,paid\n${"1,是\n2,否\n".repeat(50)}`,
  "姓名,城市\n王堃,乌鲁木齐\n朱镕基,长沙\n",
  `${"0a".repeat(50_000)},${"杭州,".repeat(50_000)}`,
  `a,${"冷链物流的市场".repeat(10_000)}`,
  `ab,${"冷链物流的市场".repeat(10_000)}`,
  "BMI,T恤\n",
  '<meta charset="big5">翻译官',
  "\x1b[1mplain ~{ +AGE-",
  "",
])("a text is the same in UTF-8, GBK and UTF-16, case %#", async (text) => {
  const marked = Buffer.from(`\ufeff${text}`, "utf16le");
  for (const bytes of [
    Buffer.from(text),
    Buffer.from(`\ufeff${text}`),
    gbk(text),
    marked,
    Buffer.from(marked).swap16(),
  ])
    expect(await savedText(bytes)).toBe(text);
});

test.each(["Müller é £ да", "é", "😀", "杭".repeat(100_000)])(
  "UTF-8 is taken for nothing else, case %#",
  async (text) => {
    expect(await guessText(Buffer.from(text))).toEqual({ text, encoding: "utf-8" });
  },
);

test.each([
  ["windows-1252", Buffer.from("name,town\nMüller,Köln\nJürgen,Düsseldorf\n", "latin1")],
  ["big5", big5("姓名,城市\n張三,臺北\n")],
  ["shift_jis", shiftJis("名前,住所\n髙橋①,東京\n")],
  ["windows-1251", createSinglebyteEncoder("windows-1251")("имя,город\nИван,Москва\n")],
])("%s is named, and not taken for GBK", async (name, bytes) => {
  await expect(encodingOf(bytes, [bytes])).rejects.toMatchObject({
    remedy: expect.stringContaining(`--encoding ${name}`),
  });
  expect(await guessText(bytes)).toBeNull();
});

test("the guess is the same wherever the bytes are cut", async () => {
  for (const [encoding, bytes] of Object.entries({ "utf-8": Buffer.from("a,杭州,上海"), gb18030: gbk("a,杭州,上海") }))
    expect(
      await encodingOf(
        bytes,
        Array.from(bytes, (byte) => Uint8Array.of(byte)),
      ),
    ).toBe(encoding);
});

test("damaged text is not guessed at", async () => {
  const whole = Buffer.from("name,town\n张三,杭州\n李四,上海");
  for (const bytes of [
    whole.subarray(0, -1),
    Buffer.concat([whole, gbk("\n王五,北京")]),
    Buffer.concat([Buffer.from("姓名,城市\n刘强,杭州\n"), gbk("王芳,南京\n")]),
    Buffer.from("a,b", "utf16le"),
  ])
    expect(await guessText(bytes)).toBeNull();
});
