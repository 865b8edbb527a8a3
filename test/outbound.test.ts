// HTTP calls go through the proxy that the environment names, and say truly what became of them.

import { createServer as createHttpsServer } from "node:https";
import net from "node:net";
import { expect, test, vi } from "vitest";
import { explain } from "../src/base/error.js";
import { outboundFetch } from "../src/base/net/outbound.js";
import { openStream } from "../src/channel/http/connect.js";
import { post } from "../src/channel/http/post.js";
import { networkEnv } from "../src/runner/command.js";
import { certificateFor, httpProxy, listening, socksProxy, useNames, useProxies } from "./support/proxies.js";
import { freePort, httpServer } from "./support/scratch.js";

const PASSWORD = "s3cret#pass";

function send(url, more = {}) {
  const { signal } = new AbortController();
  return post({
    url,
    text: "{}",
    headers: {},
    secrets: [],
    maxReplyBytes: 100,
    signal,
    keepWaiting: async () => true,
    ...more,
  });
}

const chosenByPeer = (url) => ({ id: "bob", url, unvettedUrl: url });

/** A server at a name that DNS does not know. */
async function scout(answer = (_request, response) => response.end("hello")) {
  useNames();
  const { url, requests } = await httpServer(answer);
  return { url: url.replace("127.0.0.1", "scout.test"), port: new URL(url).port, requests };
}

test("plain HTTP is handed to a proxy that allows no tunnel, and the server sees nothing of its login", async () => {
  const [server, proxy] = [await scout(), await httpProxy({ login: `ann:${PASSWORD}`, tunnels: false })];
  useProxies({ http_proxy: `ann:${PASSWORD}@${proxy.address}` });
  const url = `${server.url}/rpc?a=1`;
  expect(await send(url)).toMatchObject({ outcome: "sent", response: { text: "hello" } });
  expect(await (await outboundFetch(url)).text()).toBe("hello");
  expect(await (await openStream({ id: "scout", url }, url, {})).text()).toBe("hello");
  expect(proxy.asked).toEqual([`POST ${url}`, `GET ${url}`, `GET ${url}`]);
  expect(server.requests.map(({ headers }) => headers.host)).toEqual(Array(3).fill(`scout.test:${server.port}`));
});

test.each(["socks5", "socks5h"])("a %s proxy resolves the name", async (scheme) => {
  const [server, proxy] = [await scout(), await socksProxy({ login: `ann:${PASSWORD}` })];
  useProxies({ ALL_PROXY: `${scheme}://ann:${PASSWORD}@${proxy.address}` });
  expect(await send(server.url)).toMatchObject({ outcome: "sent", response: { text: "hello" } });
  expect([proxy.asked, server.requests[0].headers["proxy-authorization"]]).toEqual([
    [`scout.test:${server.port}`],
    undefined,
  ]);
});

test("loopback and the hosts of NO_PROXY are called directly", async () => {
  const [server, proxy] = [await scout(), await httpProxy()];
  useNames({ "scout.test": ["127.0.0.1"], localhost: ["127.0.0.1"] });
  useProxies({ ALL_PROXY: proxy.url, NO_PROXY: ".test" });
  for (const host of ["scout.test", "localhost", "127.0.0.1"]) await send(`http://${host}:${server.port}`);
  expect([server.requests.length, proxy.asked]).toEqual([3, []]);
});

test.each([httpProxy, socksProxy])("a tunnel does not excuse a server from its certificate: %o", async (start) => {
  const [port, proxy] = [await listening(createHttpsServer(certificateFor("scout.test"))), await start()];
  useProxies({ HTTPS_PROXY: proxy.url });
  const handoff = await send(`https://scout.test:${port}`);
  expect(handoff).toMatchObject({ outcome: "later", problem: { code: "certificate_untrusted" } });
  expect(proxy.asked).toEqual([expect.stringContaining(`scout.test:${port}`)]);
});

test("a proxy's failure names the proxy and not its password, and the message can be sent again", async () => {
  const closed = await freePort();
  const [locked, lockedSocks] = [await httpProxy({ login: "a:b" }), await socksProxy({ login: "a:b" })];
  const [open, openSocks, strict] = [await httpProxy(), await socksProxy(), await httpProxy({ tunnels: false })];
  const hangsUp = `127.0.0.1:${await listening(net.createServer((socket) => socket.end()))}`;
  for (const [proxy, scheme, code] of [
    [`http://127.0.0.1:${closed}`, "http", "proxy_unreachable"],
    [`socks5://127.0.0.1:${closed}`, "https", "proxy_unreachable"],
    [`https://${open.address}`, "https", "proxy_without_tls"],
    [locked.url, "http", "proxy_login_refused"],
    [locked.url, "https", "proxy_login_refused"],
    [lockedSocks.url, "http", "proxy_login_refused"],
    [strict.url, "https", "proxy_refused"],
    [open.url, "https", "proxy_refused"],
    [openSocks.url, "http", "proxy_refused"],
    [`http://${hangsUp}`, "https", "proxy_refused"],
    [`socks5://${hangsUp}`, "https", "proxy_refused"],
  ]) {
    useProxies({ ALL_PROXY: proxy.replace("://", `://ann:${PASSWORD}@`) });
    const url = `${scheme}://scout.test:${closed}`;
    const handoff = await send(url);
    expect(handoff, `${url} by ${proxy}`).toMatchObject({ outcome: "later", problem: { code, blanks: { proxy } } });
    const { cause } = await outboundFetch(url).catch((error) => error);
    expect(cause.message).toContain(proxy);
    expect(JSON.stringify([handoff, cause.message])).not.toContain("s3cret");
  }
});

test("a proxy that hangs up or keeps silent is named", async () => {
  const hangsUp = await listening(net.createServer((socket) => socket.once("data", () => socket.end())));
  for (const [port, url, outcome, keepWaiting] of [
    [hangsUp, "http://scout.test", "unknown", async () => true],
    [await listening(net.createServer()), "https://scout.test", "later", async () => false],
  ]) {
    useProxies({ ALL_PROXY: `127.0.0.1:${port}` });
    const handoff = await send(url, { keepWaiting });
    expect([handoff.outcome, explain(handoff.problem, "en").remedy]).toEqual([
      outcome,
      expect.stringContaining(`http://127.0.0.1:${port}`),
    ]);
  }
});

test("a 502 that may be the proxy's or the server's leaves the message in doubt, and names the proxy", async () => {
  const proxy = await httpProxy();
  useProxies({ HTTP_PROXY: proxy.url });
  const { outcome, problem } = await send(`http://scout.test:${await freePort()}`);
  expect([outcome, explain(problem, "en").remedy]).toEqual(["unknown", expect.stringContaining(proxy.url)]);
});

test("a connection that breaks after the request has left is in doubt, also through a tunnel", async () => {
  const server = await scout((_request, response) => response.destroy());
  useProxies({ ALL_PROXY: (await socksProxy()).url });
  expect(await send(server.url)).toMatchObject({ outcome: "unknown", problem: { code: "connection_lost" } });
});

/** Should the guard or the routing break, the addresses in these tests are still not called. */
function stayOnLoopback() {
  const { connect } = net.Socket.prototype;
  vi.spyOn(net.Socket.prototype, "connect").mockImplementation(function (...args) {
    expect(args.flat()[0].host).toBe("127.0.0.1");
    return connect.apply(this, args);
  });
}

test("a URL that a peer chose leads to no private address through a proxy", async () => {
  const [server, proxy] = [await scout(), await httpProxy()];
  useProxies({ ALL_PROXY: proxy.url });
  stayOnLoopback();
  useNames({ "inner.test": ["10.0.0.1"], "mixed.test": ["1.2.3.4", "fd00::1"], "fake.test": ["198.18.0.9"] });
  const inner = ["127.0.0.1", "10.0.0.1", "[fd00::1]", "inner.test", "mixed.test", "wiki", "wiki.internal"];
  for (const [origin, code] of [
    ...inner.flatMap((host) => [`http://${host}`, `https://${host}`]).map((each) => [each, "url_not_public"]),
    ["http://scout.test", "url_unchecked"],
    ["http://fake.test", "url_unchecked"],
  ]) {
    const url = `${origin}:${server.port}`;
    expect(await send(url, { callee: chosenByPeer(url) }), url).toMatchObject({ outcome: "later", problem: { code } });
    await expect(openStream(chosenByPeer(url), url, {})).rejects.toMatchObject({ cause: { code } });
  }
  expect([proxy.asked, server.requests]).toEqual([[], []]);
});

test("the proxy is given a peer's name under TLS, and otherwise the address that was checked", async () => {
  const [{ port, requests }, proxy] = [await scout(), await httpProxy()];
  useProxies({ ALL_PROXY: proxy.url });
  stayOnLoopback();
  useNames({ "bob.test": ["1.2.3.4"], "fake.test": ["198.18.0.9"] });
  for (const origin of ["http://bob.test", "https://bob.test", "https://scout.test", "https://fake.test"])
    await send(`${origin}:${port}`, { callee: chosenByPeer(`${origin}:${port}`) });
  expect(proxy.asked).toEqual([
    `POST http://1.2.3.4:${port}/`,
    ...["bob", "scout", "fake"].map((name) => `CONNECT ${name}.test:${port}`),
  ]);
  expect(requests).toMatchObject([{ headers: { host: `bob.test:${port}` } }]);
});

test("an answer comes with its Location and its type, and as bytes where those are asked for", async () => {
  const bytes = Buffer.from([0xff, 0, 0xfe]);
  const { url } = await httpServer((request, response) =>
    request.url === "/old"
      ? response.writeHead(307, { location: "/new" }).end("moved")
      : response.setHeader("content-type", "image/png").end(bytes),
  );
  const get = async (path, more) => (await send(url + path, { text: null, asBytes: true, ...more })).response;
  expect(await get("/old")).toMatchObject({ status: 307, location: "/new", text: "moved" });
  expect(await get("/new")).toMatchObject({ status: 200, contentType: "image/png", bytes, text: null });
  expect(await get("/new", { maxReplyBytes: 2 })).toMatchObject({ isOversized: true });
});

test("each address of a name has longer to connect than Node would give it", async () => {
  const server = await scout();
  useProxies({});
  useNames({ "scout.test": ["127.0.0.1"] });
  const connecting = vi.spyOn(net.Socket.prototype, "connect");
  expect(await send(server.url)).toMatchObject({ outcome: "sent" });
  const [{ autoSelectFamilyAttemptTimeout }] = connecting.mock.calls[0].flat();
  expect(autoSelectFamilyAttemptTimeout).toBeGreaterThanOrEqual(2000);
});

test("a runner's program gets the variables unless its sandbox leaves it only the meter", () => {
  useProxies({ HTTPS_PROXY: "proxy.test:1" });
  const meter = { origin: "http://127.0.0.1:1", key: "k" };
  const given = (config, access) => networkEnv(config, access).HTTPS_PROXY;
  expect([
    given({}, null),
    given({ network: true }, meter),
    given({ sandbox: false }, meter),
    given({}, meter),
  ]).toEqual([...Array(3).fill("http://proxy.test:1"), undefined]);
});
