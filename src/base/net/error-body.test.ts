import { expect, test } from "vitest";
import { errorMessageIn } from "./error-body.js";

test.each([
  ["the spec's form", { error: { code: "X", message: "库存服务已停止" }, message: "failed" }, "库存服务已停止"],
  ["a bare error", { error: "model is loading" }, "model is loading"],
  ["FastAPI", { detail: "No such index" }, "No such index"],
  [
    "FastAPI's validation",
    { detail: [{ loc: ["body", "topic"], msg: "Field required" }] },
    "body.topic: Field required",
  ],
  ["Fastify", { statusCode: 500, error: "Internal Server Error", message: "db is down" }, "db is down"],
  ["OAuth", { error: "invalid_token", error_description: "It has expired" }, "It has expired"],
  ["RFC 9457", { title: "Forbidden", detail: "No credit left" }, "No credit left"],
  ["GraphQL", { errors: [{ message: "one" }, { message: "two" }] }, "one; two"],
  ["WeCom", { errcode: 40_001, errmsg: "凭证无效" }, "凭证无效"],
  ["JSON of no known form", { oops: 1 }, '{"oops":1}'],
  ["plain text", "quota\n  used up\n", "quota used up"],
  [
    "nginx",
    "<html><head><title>502 Bad Gateway</title></head><body><h1>502 Bad Gateway</h1>nginx",
    "502 Bad Gateway nginx",
  ],
  ["a page with styles", "<!doctype html><style>p{}</style><script>x()</script><pre>a &lt; b</pre>", "a < b"],
  ["escaped JSON of no known form", '{"err": "\\u6570\\u636e"}', '{"err":"数据"}'],
  ["ASP.NET's validation", { title: "Not valid.", errors: { topic: ["is required"] } }, "topic: is required"],
  ["a page that is mostly styles", `<html><style>${"a{}".repeat(30_000)}</style><h1>ValueError</h1>`, "ValueError"],
  ["XML", "<xml><msg><![CDATA[签名错误]]></msg></xml>", "签名错误"],
  ["what Python prints of a class", "<class 'KeyError'>: 'topic'", "<class 'KeyError'>: 'topic'"],
  ["a terminal's colours", "\u001b[31mfailed\u001b[0m", "failed"],
  ["nothing", "", ""],
])("the words of an error are found in %s", (_name, body, words) => {
  expect(errorMessageIn(typeof body === "string" ? body : JSON.stringify(body))).toBe(words);
});

test("a long traceback keeps the error that it ends with", () => {
  const words = errorMessageIn(
    `Traceback (most recent call last):\n${'  File "app.py", line 1\n'.repeat(200)}KeyError: 'topic'`,
  );
  expect(words).toMatch(/^Traceback .{300,380} KeyError: 'topic'$/);
});

test("errors nested deep are each read once", () => {
  expect(errorMessageIn(`${'{"error":'.repeat(60)}"deep"${"}".repeat(60)}`)).toBe("deep");
});
