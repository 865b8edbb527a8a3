import { expect, test } from "vitest";
import { isPlainlyPrivate, isPublicAddress, isSameHost } from "./address.js";

test.each([
  ["this machine", ["127.0.0.1", "127.9.9.9", "0.0.0.0", "::1", "::"]],
  ["a private network", ["10.0.0.1", "172.16.0.1", "172.31.255.255", "192.168.1.1", "100.64.0.1", "fd00::1"]],
  ["the link, with its metadata services", ["169.254.169.254", "fe80::1", "fe80::1%eth0", "fec0::1"]],
  ["no one server", ["224.0.0.1", "255.255.255.255", "240.0.0.1", "198.18.0.1", "ff02::1"]],
  ["IPv4 inside IPv6", ["::ffff:10.0.0.1", "::ffff:7f00:1", "::7f00:1", "64:ff9b::a00:1", "2002:a00:1::"]],
])("the addresses of %s are not public", (_kind, addresses) => {
  expect(addresses.filter(isPublicAddress)).toEqual([]);
});

test("an address on the internet is public, in any of its forms", () => {
  const addresses = ["1.2.3.4", "172.32.0.1", "::ffff:1.2.3.4", "64:ff9b::102:304", "2a00::1"];
  expect(addresses.filter(isPublicAddress)).toEqual(addresses);
});

test("a URL shows a private address however it is spelled, and a name shows none", () => {
  const hosts = ["2130706433", "0xa.1", "010.0.0.1.", "[::ffff:10.0.0.1]", "a.LOCALHOST.", "1.2.3.4", "localhost.test"];
  expect(hosts.map((host) => isPlainlyPrivate(`http://${host}/`))).toEqual([
    true,
    true,
    false,
    true,
    true,
    false,
    false,
  ]);
});

test("loopback is one host, and any other address is its own", () => {
  const pairs = [
    ["::1", "127.0.0.2"],
    ["::ffff:10.0.0.1", "10.0.0.1"],
    ["10.0.0.1", "10.0.0.2"],
  ];
  expect(pairs.map(([one, other]) => isSameHost(one, other))).toEqual([true, true, false]);
});
