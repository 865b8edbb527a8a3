// No server is called here: these are the settings that `mail set` would go on to try.

import { expect, test } from "vitest";
import { explain } from "../../base/error.js";
import { accountOf } from "./account.js";
import { PROVIDERS, usualPace } from "./providers.js";
import { loginProblem } from "./sender/refusals.js";

const withMx = (exchange) => ({
  resolver: async () => (exchange ? [{ exchange, priority: 1 }] : Promise.reject(new Error("none"))),
});
const addressAt = (name) => `me@${PROVIDERS.find((each) => each.name === name).domains[0]}`;

test.each(["qq", "163", "126", "sina", "aliyun", "feishu", "gmail", "icloud", "fastmail", "yahoo"])(
  "R1: %s needs only an address and a password, and a refusal says where to get the right one",
  async (name) => {
    const address = addressAt(name);
    const { account } = await accountOf(withMx(), { address, password: "code" });
    expect(account).toMatchObject({
      imap: { port: 993, implicitTls: true, user: name === "icloud" ? "me" : address },
      smtp: { port: name === "icloud" ? 587 : 465, implicitTls: name !== "icloud", user: address },
    });
    const refusal = loginProblem({ server: account.imap, secret: "code" }, "No", false);
    expect(explain(refusal, "en").remedy).toMatch(/Settings|https:/);
    expect(usualPace(account.smtp.host).perDay).toBeLessThan(1000);
  },
);

test.each([
  [{ address: addressAt("outlook") }],
  [{ address: "me@firm.test", provider: "microsoft365" }],
  [
    {
      address: "me@firm.test",
      ...(({ smtp, imap }) => ({ smtp, imap }))(PROVIDERS.find(({ name }) => name === "microsoft365")),
    },
  ],
])("R1: a password for %j is answered with the way to OAuth2", async (options) => {
  await expect(accountOf(withMx(), { ...options, password: "x" })).rejects.toMatchObject({
    code: "oauth_required",
    remedy: expect.stringContaining("--token-command"),
  });
  expect((await accountOf(withMx(), { ...options, tokenCommand: "t" })).account.smtp.port).toBe(587);
});

test("a company's domain is known by its MX, which cannot name a server of its own", async () => {
  const options = { address: "me@firm.test", password: "abcd efgh ijkl mnop" };
  const { account, secrets } = await accountOf(withMx(`mx1.${addressAt("feishu").slice(3)}`), options);
  expect([account.imap.host, secrets.imap]).toEqual([`imap.${addressAt("feishu").slice(3)}`, "abcdefghijklmnop"]);
  await expect(accountOf(withMx("mx.firm.test"), options)).rejects.toMatchObject({ code: "provider_unknown" });
});
