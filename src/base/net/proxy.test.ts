import { expect, test } from "vitest";
import { useProxies } from "../../../test/support/proxies.js";
import { endpointOf, parseProxy, proxyEnv, proxyFor, proxySecrets } from "./proxy.js";

const through = (url) => proxyFor(endpointOf(new URL(url)), url.split(":")[0])?.name ?? null;

test.each([
  ["http://proxy.test:3128/", "http://proxy.test:3128", null],
  ["proxy.test:3128", "http://proxy.test:3128", null],
  [' "HTTP://Proxy.test" ', "http://proxy.test:80", null],
  ["https://proxy.test", "https://proxy.test:443", null],
  ["socks5://[::1]:7891", "socks5://[::1]:7891", null],
  ["socks5h://proxy.test", "socks5://proxy.test:1080", null],
  ["socks://127.0.0.1:7891/", "socks5://127.0.0.1:7891", null],
  ["ann:pw@proxy.test:1", "http://proxy.test:1", { user: "ann", password: "pw" }],
  ["http://CORP%5Cann:p%40ss@proxy.test:1", "http://proxy.test:1", { user: "CORP\\ann", password: "p@ss" }],
  [
    "http://ann@corp.test:p@s#s/:?100%@proxy.test:1",
    "http://proxy.test:1",
    { user: "ann@corp.test", password: "p@s#s/:?100%" },
  ],
])("%s is the proxy %s", (text, name, login) => {
  expect(parseProxy(text, "HTTP_PROXY")).toMatchObject({ name, login });
});

test.each(["ftp://ann:hunter2@proxy.test", "socks4://proxy.test", "http://ann:hunter2@", "http://ann:hunter2"])(
  "%s is refused by the name of its variable",
  (text) => {
    useProxies({ ALL_PROXY: text });
    expect(() => through("https://bob.test")).toThrow(/^ALL_PROXY names no proxy that can be used\.$/);
    expect(through("http://127.0.0.1")).toBe(null);
  },
);

test.each([
  [{}, null, null],
  [{ HTTP_PROXY: "a.test:1" }, "http://a.test:1", null],
  [{ https_proxy: "a.test:1" }, null, "http://a.test:1"],
  [{ all_proxy: "a.test:1", HTTPS_PROXY: "b.test:1" }, "http://a.test:1", "http://b.test:1"],
  [{ http_proxy: "a.test:1", HTTP_PROXY: "b.test:1", ALL_PROXY: "c.test:1" }, "http://a.test:1", "http://c.test:1"],
])("with %j, http goes through %s and https through %s", (variables, plain, secure) => {
  useProxies(variables);
  expect([through("http://bob.test"), through("https://bob.test")]).toEqual([plain, secure]);
});

test.each([
  [
    "",
    ["localhost", "LOCALHOST.", "a.localhost", "127.8.0.1", "[::1]", "[::ffff:7f00:1]", "0.0.0.0"],
    ["localhost.test"],
  ],
  ["*", ["bob.test", "10.0.0.1"], []],
  ["bob.test", ["bob.test", "a.b.bob.test", "BOB.test."], ["jimbob.test", "bob.test.x.test"]],
  [" .Bob.test , *.ann.test;eve.test.", ["bob.test", "a.bob.test", "a.ann.test", "eve.test"], ["joann.test"]],
  ["bob.test:8080,[fd00::1]:80", ["bob.test:8080", "[fd00::1]"], ["bob.test", "[fd00::1]:81"]],
  [
    "10.0.0.0/8,fd00::/8,192.168.1.7",
    ["10.2.3.4", "[fd12::1]", "192.168.1.7"],
    ["11.0.0.1", "192.168.1.70", "10.test"],
  ],
  ["192.168.*,fd00:0::1", ["192.168.4.4", "[fd00::1]"], ["192.169.0.1"]],
  ["公司.test", ["邮件.公司.test"], ["bob.test"]],
  [",,.,/,10.0.0.0/99,<local>", [], ["bob.test", "10.0.0.1"]],
])("NO_PROXY=%s exempts %j, and not %j", (NO_PROXY, direct, proxied) => {
  useProxies({ HTTP_PROXY: "proxy.test:1", NO_PROXY });
  expect([...direct, ...proxied].filter((host) => !through(`http://${host}`))).toEqual(direct);
});

test("another program gets every variable in full, and leaves loopback alone", () => {
  useProxies({});
  expect([proxyEnv(), proxySecrets()]).toEqual([{}, []]);
  useProxies({ ALL_PROXY: "ann:p#ss@proxy.test:1", no_proxy: "bob.test; localhost" });
  const url = "http://ann:p%23ss@proxy.test:1";
  expect(proxyEnv()).toEqual({
    http_proxy: url,
    HTTP_PROXY: url,
    https_proxy: url,
    HTTPS_PROXY: url,
    all_proxy: url,
    ALL_PROXY: url,
    no_proxy: "bob.test,localhost,127.0.0.1,::1",
    NO_PROXY: "bob.test,localhost,127.0.0.1,::1",
    NODE_USE_ENV_PROXY: "1",
  });
  expect(new Set(proxySecrets())).toEqual(new Set([url, "p%23ss", "p#ss"]));
  useProxies({ https_proxy: "socks5://proxy.test", NO_PROXY: "a.test,*" });
  const socks = "socks5h://proxy.test:1080";
  expect(proxyEnv()).toEqual({ https_proxy: socks, HTTPS_PROXY: socks, no_proxy: "*", NO_PROXY: "*" });
});
