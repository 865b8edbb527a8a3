// Who a caller is taken to be, behind a proxy and without one.

import { request } from "node:http";
import { expect, test } from "vitest";
import { ROUTE } from "../src/protocol/agent-network/codec/names.js";
import { ADMIN, served } from "./support/admin.js";

const WAYS_IN = [
  `GET ${ADMIN}/status`,
  `POST ${ADMIN}/session`,
  "GET /metrics",
  "POST /api/v1/task",
  "POST /api/v1/task/callback",
  "GET /api/v1/data/public/prices",
  "POST /a2a",
];

async function platform(url = "https://host.test") {
  const host = await served("Platform");
  await host.node.config.set("url", url);
  const knock = (forwardedFor, { line = WAYS_IN[0], from = "127.0.0.1" } = {}) => {
    const [method, path] = line.split(" ");
    const headers = forwardedFor === null ? {} : { "X-Forwarded-For": forwardedFor };
    return new Promise((resolve, reject) =>
      request(host.url + path, { method, headers, agent: false, localAddress: from }, (response) =>
        resolve(response.resume().statusCode),
      )
        .on("error", reject)
        .end(method === "POST" ? "{}" : undefined),
    );
  };
  const loggedAs = async (...args) => {
    await knock(...args);
    return (await host.node.audit.list({ action: "auth_failure", limit: 1 }))[0].ip_address;
  };
  return { ...host, knock, loggedAs };
}

test("behind the proxy, each way in limits and logs a stranger by their own address", async () => {
  const { node, knock, loggedAs } = await platform();
  await node.config.set("maxRequestsPerMinute", 1);
  for (const [index, line] of WAYS_IN.entries()) {
    const address = `192.0.2.${index + 1}`;
    expect([await loggedAs(address, { line }), await knock(`198.51.100.7, ${address}`, { line })], line).toEqual([
      address,
      429,
    ]);
  }
  // Here the proof is in the message, so the caller is counted once it has been read.
  const signed = (address) => knock(address, { line: `POST ${ROUTE}` });
  expect([await signed("192.0.2.50"), await signed("192.0.2.50"), await signed("192.0.2.51")]).toEqual([400, 429, 400]);
});

test("a token's calls are logged under its holder's address", async () => {
  const { node, as } = await platform();
  await (await as())("POST /ledger/topup", { amount: 1 }, { "X-Forwarded-For": "192.0.2.9" });
  expect(await node.audit.list({ action: "ledger_topup" })).toMatchObject([{ ip_address: "192.0.2.9" }]);
});

test("the addresses of one IPv6 network share a limit, and are logged apart", async () => {
  const { node, knock, loggedAs } = await platform();
  await node.config.set("maxRequestsPerMinute", 2);
  expect([await loggedAs("2001:DB8:0:1:0::a"), await loggedAs("[2001:db8:0:1:ffff::b]:4711")]).toEqual([
    "2001:db8:0:1::a",
    "2001:db8:0:1:ffff::b",
  ]);
  expect([await knock("2001:db8:0:1::c"), await knock("2001:db8:0:2::c")]).toEqual([429, 401]);
  expect([await loggedAs("::ffff:192.0.2.1"), await loggedAs("fe80::1%eth0")]).toEqual(["192.0.2.1", "fe80::1%eth0"]);
});

test("nobody but the proxy is believed", async () => {
  const { node, url, loggedAs } = await platform();
  expect(await loggedAs("192.0.2.1", { from: "127.0.0.2" })).toBe("127.0.0.2");
  for (const nonsense of [null, "", "unknown", "192.0.2.1, 0x7f.2", "192.0.2.1,"])
    expect(await loggedAs(nonsense)).toBe("127.0.0.1");
  await node.config.set("url", url);
  expect(await loggedAs("192.0.2.1")).toBe("127.0.0.1");
});

test("proxies that the owner names take the place of this machine", async () => {
  const { node, loggedAs } = await platform();
  await node.config.set("trustedProxies", "127.0.0.2, 10.1.0.0/16, 2001:db8::/32");
  expect(await loggedAs("198.51.100.7, 192.0.2.1, 2001:db8::5, 10.1.2.3", { from: "127.0.0.2" })).toBe("192.0.2.1");
  expect(await loggedAs("192.0.2.1")).toBe("127.0.0.1");
  for (const wrong of ["proxy.test", "10.0.0.0/33", "10.0.0"])
    await expect(node.config.set("trustedProxies", wrong)).rejects.toMatchObject({ code: "field_invalid" });
});
