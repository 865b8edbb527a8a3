// Where a call comes from: the other end of its socket, or whoever a trusted proxy says it is passing on.

import { isIP, isIPv4 } from "node:net";
import ipaddr from "ipaddr.js";
import type { Settings } from "../../settings/types.js";

type Address = ipaddr.IPv4 | ipaddr.IPv6;

const THIS_MACHINE = ["127.0.0.1", "::1"];
/** The least that a provider gives one subscriber, who may call from any address in it. */
const IPV6_NETWORK_BITS = 64;

/** An IPv4 caller of an IPv6 socket is its IPv4 address. Some proxies add the caller's port. */
function parse(text: string): Address | null {
  const bare = text.trim().replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, "$1$2");
  return isIP(bare) && ipaddr.isValid(bare) ? ipaddr.process(bare) : null;
}

function isWithin(address: Address, range: string): boolean {
  const [network, bits] = range.includes("/") ? ipaddr.parseCIDR(range) : [ipaddr.process(range), null];
  return network.kind() === address.kind() && address.match(network, bits ?? network.toByteArray().length * 8);
}

/** `serve` speaks no TLS, so an HTTPS `url` shows that a proxy stands before it. */
export function proxiesOf({ url, trustedProxies }: Pick<Settings, "url" | "trustedProxies">): string[] {
  return trustedProxies.length === 0 && url?.startsWith("https:") ? THIS_MACHINE : trustedProxies;
}

/**
 * Each proxy appends its own caller to X-Forwarded-For. So the header is read from its end, and only as far as
 * trusted proxies have written it: whatever stands before that is the caller's own word.
 */
export function callerAddress(socketAddress: string | null, forwardedFor: string, proxies: string[]): string | null {
  if (!forwardedFor && isIPv4(socketAddress ?? "")) return socketAddress;
  let caller = parse(socketAddress ?? "");
  if (!caller) return socketAddress;
  for (const entry of forwardedFor.split(",").reverse()) {
    const [hop, before]: [Address, Address | null] = [caller, parse(entry)];
    if (!before || !proxies.some((range) => isWithin(hop, range))) break;
    caller = before;
  }
  return caller.toString();
}

/** The callers who share one rate limit. */
export function networkOf(ipAddress: string | null): string | null {
  if (!ipAddress || !ipaddr.IPv6.isValid(ipAddress)) return ipAddress;
  return ipaddr.IPv6.networkAddressFromCIDR(`${ipAddress}/${IPV6_NETWORK_BITS}`).toString();
}
