import { expect, test } from "vitest";
import { replyText } from "./reply-text.js";

test.each([
  ["GBK", Buffer.from("cafdbeddbfe2c1acbdd3caa7b0dc", "hex"), "数据库连接失败"],
  ["UTF-16", Buffer.from("\ufeff出错了", "utf16le"), "出错了"],
  ["UTF-8 that is cut off", Buffer.from("数据库连接失败").subarray(0, -1), "数据库连接失\ufffd"],
])("a body in %s is read", async (_name, bytes, text) => {
  expect(await replyText(bytes, { status: 500 }, [])).toBe(text);
});

test.each([
  ["k/ab+0123456789=", String.raw`k\/ab+0123456789=`],
  ["k/ab+0123456789=", String.raw`k/ab\u002B0123456789\u003d`],
  ["k/ab+0123456789=", "k%2Fab%2B0123456789%3D"],
  ["k/ab+0123456789=", "k&#x2F;ab&#43;0123456789="],
  ["abc123", "abc123"],
])("the key %s is cut out of a refusal that has it as %s", async (key, spelled) => {
  expect(await replyText(Buffer.from(`{"error":"no key ${spelled}"}`), { status: 401 }, [key])).toBe(
    '{"error":"no key [redacted]"}',
  );
});

test("a result is read as GBK only if it says so", async () => {
  const bytes = Buffer.from("cafdbeddbfe2c1acbdd3caa7b0dc", "hex");
  expect(await replyText(bytes, { status: 200, contentType: "text/plain;charset=GBK" }, [])).toBe("数据库连接失败");
  expect(await replyText(bytes, { status: 200 }, [])).toContain("\ufffd");
});

test("a result keeps a word that happens to be a short key", async () => {
  expect(await replyText(Buffer.from("the secret garden"), { status: 200 }, ["secret"])).toBe("the secret garden");
});
