// Mail goes through a proxy where it must, and is not stopped by one that is meant for the web.

import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { Inbox } from "../src/channel/mail/reader/imap.js";
import { connectSmtp } from "../src/channel/mail/sender/smtp.js";
import { parseServerUrl } from "../src/channel/mail/server.js";
import { startMailServer } from "../src/demo/mail-server.js";
import { createNode } from "../src/index.js";
import { newPlace, storedText } from "./support/place.js";
import { httpProxy, listening, socksProxy, useNames, useProxies } from "./support/proxies.js";
import { freePort } from "./support/scratch.js";
import { tlsMailbox } from "./support/tls-mail.js";

const LOGIN = "ann:proxy-password";

async function alice(variables = {}, names = {}) {
  const place = newPlace();
  const node = await createNode({ ...place, lang: "en", name: "Alice" });
  onTestFinished(() => node.close());
  useProxies(variables);
  useNames(names);
  const checks = async () => Object.fromEntries((await node.doctor()).checks.map((check) => [check.name, check]));
  return { ...place, node, checks };
}

/** It agrees to a tunnel, and drops it. */
async function droppingProxy() {
  const server = createServer((socket) => socket.once("data", () => socket.end("HTTP/1.1 200 OK\r\n\r\n")));
  return { url: `http://127.0.0.1:${await listening(server)}` };
}

test.each([
  [httpProxy, true],
  [httpProxy, false],
  [socksProxy, true],
  [socksProxy, false],
])(
  "the mailbox's own %o carries both protocols to a name that only it knows (implicit TLS: %s)",
  async (start, secure) => {
    const [{ account, servers }, proxy] = [await tlsMailbox(secure), await start({ login: LOGIN })];
    const self = await alice({ NO_PROXY: "*" });
    await self.node.setMail({ ...account, proxy: proxy.url.replace("://", `://${LOGIN}@`) });
    expect(proxy.asked.map((each) => each.replace("CONNECT ", ""))).toEqual(servers);
    const checks = await self.checks();
    expect(checks).toMatchObject({
      dns: { status: "ok", detail: `mail.test (${proxy.url})` },
      roundTrip: { status: "ok" },
    });
    expect(JSON.stringify(checks) + storedText(self)).not.toContain("proxy-password");
  },
);

test.each(["ALL_PROXY", "https_proxy", "HTTP_PROXY"])("%s is tried first, unless the owner says none", async (name) => {
  const [{ account }, proxy] = [await tlsMailbox(), await httpProxy()];
  const { node } = await alice({ [name]: proxy.address }, { "mail.test": ["127.0.0.1"] });
  await node.setMail(account);
  await node.sync();
  expect(proxy.asked.splice(0)).toHaveLength(3);
  await node.setMail({ ...account, proxy: "none" });
  await node.sync();
  expect(proxy.asked).toEqual([]);
});

test.each([
  ["closes the mail ports", () => httpProxy({ tunnels: false }), "proxy_refused"],
  ["is not running", async () => ({ url: `http://127.0.0.1:${await freePort()}` }), "proxy_unreachable"],
  ["drops each tunnel", droppingProxy, "server_unreachable"],
])("a proxy that %s is passed by if a variable names it, and never if the mailbox does", async (_how, start, code) => {
  const [{ account }, { url }] = [await tlsMailbox(), await start()];
  const { node, checks } = await alice({ HTTPS_PROXY: url }, { "mail.test": ["127.0.0.1"] });
  const failure = { code, remedy: expect.stringMatching(`${url}.*--proxy none`) };
  await expect(node.setMail({ ...account, proxy: url })).rejects.toMatchObject(failure);
  await node.setMail(account);
  const warned = { status: "ok", problem: { remedy: failure.remedy } };
  expect(await checks()).toMatchObject({ smtpTls: warned, imapTls: warned, roundTrip: { status: "ok" } });
  useNames();
  await expect(node.setMail(account)).rejects.toMatchObject(failure);
});

test("a proxy that cannot be read is refused for the mailbox, and stops no mail as a variable", async () => {
  const [{ account }, proxy] = [await tlsMailbox(), "ftp://proxy.test"];
  const { node } = await alice({ ALL_PROXY: proxy }, { "mail.test": ["127.0.0.1"] });
  await expect(node.setMail({ ...account, proxy })).rejects.toMatchObject({ code: "proxy_url_invalid" });
  expect(await node.setMail(account)).toEqual({ address: account.address });
});

test("a wrong password is offered once, and an unknown certificate is not believed through a proxy", async () => {
  const [{ account }, proxy] = [await tlsMailbox(), await httpProxy()];
  const { node } = await alice({ ALL_PROXY: proxy.url });
  await expect(node.setMail({ ...account, password: "x" })).rejects.toMatchObject({ code: "mail_login_refused" });
  await expect(node.setMail({ ...account, ca: undefined })).rejects.toMatchObject({ code: "certificate_untrusted" });
  const server = parseServerUrl("imap", account.imap, account.address);
  const inbox = new Inbox({ server, secret: account.password, proxy: "auto", timeoutMs: 60_000 });
  await expect(inbox.open()).rejects.toMatchObject({ code: "certificate_untrusted" });
});

test("a mailbox that was saved with no choice stays direct for as long as that works", async () => {
  const [{ account }, proxy] = [await tlsMailbox(), await httpProxy()];
  const server = parseServerUrl("smtp", account.smtp, account.address);
  const logIn = async () =>
    (await connectSmtp({ server, secret: account.password, ca: account.ca, timeoutMs: 60_000 })).close();
  useProxies({ ALL_PROXY: proxy.url });
  useNames({ "mail.test": ["127.0.0.1"] });
  await logIn();
  expect(proxy.asked).toEqual([]);
  useNames();
  await logIn();
  expect(proxy.asked).toHaveLength(1);
});

test("a server on loopback, which may have no TLS, is never reached through a proxy", async () => {
  const [server, proxy] = [await startMailServer(["alice@example.test"]), await httpProxy()];
  onTestFinished(server.close);
  await (await alice()).node.setMail({ ...server.mailbox("alice@example.test").account, proxy: proxy.url });
  expect(proxy.asked).toEqual([]);
});
