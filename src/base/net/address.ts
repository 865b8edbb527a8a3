// Which IP addresses are on the internet, as opposed to this machine or its own network.

import { isIP } from "node:net";
import ipaddr from "ipaddr.js";

/** NAT64 (RFC 6052): an IPv6-only network reaches an IPv4 server at this prefix plus the server's IPv4 address. */
const NAT64 = ipaddr.parseCIDR("64:ff9b::/96");
/** RFC 4291: all other IPv6 addresses are local or reserved. */
const GLOBAL_UNICAST = ipaddr.parseCIDR("2000::/3");

/** The fake-IP range: Clash, sing-box and Surge resolve every name into it, and find the real address on connect. */
const FAKE = ipaddr.parseCIDR("198.18.0.0/15");
/** One label, or a domain that is kept for private networks. */
const INNER_NAME = /^[^.]*\.?$|\.(localhost|localdomain|local|internal|intranet|corp|lan|home|home\.arpa|svc)\.?$/i;
const LOCALHOST = /(^|\.)localhost\.?$/i;

export function isFakeAddress(text: string): boolean {
  const address = ipaddr.process(text);
  return address.kind() === "ipv4" && address.match(FAKE);
}

export function isInnerName(name: string): boolean {
  return INNER_NAME.test(name);
}

/** A connection to 0.0.0.0, which servers print as their address, also stays here. */
export function isThisMachine(host: string): boolean {
  return isIP(host) ? ["loopback", "unspecified"].includes(ipaddr.process(host).range()) : LOCALHOST.test(host);
}

export function isPublicAddress(text: string): boolean {
  const address = ipaddr.process(text);
  if (address.kind() === "ipv4") return address.range() === "unicast";
  if (address.match(NAT64)) return isPublicAddress(address.toByteArray().slice(-4).join("."));
  return address.match(GLOBAL_UNICAST) && address.range() === "unicast";
}

/** The address that a URL shows with no lookup, or null. RFC 6761 gives `localhost` its address. */
export function addressIn(url: string): string | null {
  const host = new URL(url).hostname.replace(/^\[|\]$/g, "");
  return LOCALHOST.test(host) ? "127.0.0.1" : isIP(host) ? host : null;
}

/** Whether the URL itself shows a private address. False for a name, which only a DNS lookup can judge. */
export function isPlainlyPrivate(url: string): boolean {
  const address = addressIn(url);
  return address !== null && !isPublicAddress(address);
}

/** Every loopback address is the one machine. */
export function isSameHost(one: string, other: string): boolean {
  const [first, second] = [ipaddr.process(one), ipaddr.process(other)];
  return String(first) === String(second) || (first.range() === "loopback" && second.range() === "loopback");
}
