// Decides which proxy a connection goes through, by the variables that curl, Python and Go also read.

import { unescape as decode } from "node:querystring";
import { domainToASCII } from "node:url";
import ipaddr from "ipaddr.js";
import { fail } from "../error.js";
import { isThisMachine } from "./address.js";

const SCHEMES = { http: 80, https: 443, socks5: 1080 };
const PROXY_NAMES = ["http_proxy", "https_proxy", "all_proxy"] as const;
/** In order of preference. */
const READ_FOR = {
  http: ["http_proxy", "all_proxy"],
  https: ["https_proxy", "all_proxy"],
  mail: ["all_proxy", "https_proxy", "http_proxy"],
};
const LOOPBACK = ["localhost", "127.0.0.1", "::1"];

export const PROXY_VARIABLES: readonly string[] = [...PROXY_NAMES, "no_proxy"].flatMap((name) => [
  name,
  name.toUpperCase(),
]);

export interface Endpoint {
  /** An IPv6 address has no brackets. */
  host: string;
  port: number;
}

export interface ProxyServer extends Endpoint {
  scheme: keyof typeof SCHEMES;
  /** Its URL without the login, which is safe to show. */
  name: string;
  login: { user: string; password: string } | null;
}

function unbracketed(host: string): string {
  return host.replace(/^\[|\]$/g, "");
}

export function authorityOf({ host, port }: Endpoint): string {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}

export function endpointOf({ protocol, hostname, port }: Pick<URL, "protocol" | "hostname" | "port">): Endpoint {
  return { host: unbracketed(hostname), port: Number(port) || (protocol === "https:" ? 443 : 80) };
}

function readProxy(text: string): ProxyServer | null {
  // The login is cut off first. In a URL, a password's # or / would end the host, and part of it would be shown as one.
  const [, given = "http", user, password = "", rest] =
    /^(?:(\w+):\/\/)?(?:([^:]*)(?::(.*))?@)?(.*)$/s.exec(text.trim().replace(/^(["'])(.*)\1$/, "$2")) ?? [];
  // Every SOCKS proxy is given the name to resolve, since the DNS here may not know it or may lie about it.
  const scheme = given.toLowerCase().replace(/^socks(5h)?$/, "socks5") as ProxyServer["scheme"];
  const url = URL.parse(`${scheme}://${rest}`);
  if (!Object.hasOwn(SCHEMES, scheme) || !url?.hostname) return null;
  const endpoint = { host: unbracketed(url.hostname), port: Number(url.port) || SCHEMES[scheme] };
  const login = user || password ? { user: decode(user ?? ""), password: decode(password) } : null;
  return { ...endpoint, scheme, name: `${scheme}://${authorityOf(endpoint)}`, login };
}

/** `source` names the variable or the option, since the text may hold a password. */
export function parseProxy(text: string, source: string): ProxyServer {
  return readProxy(text) ?? fail("proxy_url_invalid", { source });
}

/** The lower case comes first, and an empty variable is not set. */
function variable(name: string): { source: string; value: string } | undefined {
  return [name, name.toUpperCase()]
    .map((source) => ({ source, value: process.env[source]?.trim() ?? "" }))
    .find(({ value }) => value !== "");
}

function exemptions(): string[] {
  return variable("no_proxy")?.value.match(/[^\s,;"']+/g) ?? [];
}

/** Whether one entry of NO_PROXY takes in the endpoint. */
function covers(entry: string, { host, port }: Endpoint): boolean {
  const [, name = entry, onlyPort] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (onlyPort && Number(onlyPort) !== port) return false;
  const pattern = unbracketed(name);
  if (pattern === "*") return true;
  if (!ipaddr.isValid(host)) {
    const domain = domainToASCII(pattern.replace(/^\*?\.|\.$/g, ""));
    return domain !== "" && `.${host.toLowerCase().replace(/\.$/, "")}`.endsWith(`.${domain}`);
  }
  const address = ipaddr.process(host);
  if (pattern.endsWith(".*")) return String(address).startsWith(pattern.replace(/(\.\*)+$/, "."));
  if (!ipaddr.isValidCIDR(pattern))
    return ipaddr.isValid(pattern) && String(ipaddr.process(pattern)) === String(address);
  const range = ipaddr.parseCIDR(pattern);
  return range[0].kind() === address.kind() && address.match(range);
}

/** Null for a direct connection. */
export function proxyFor(to: Endpoint, protocol: keyof typeof READ_FOR): ProxyServer | null {
  const chosen = READ_FOR[protocol].map(variable).find(Boolean);
  if (!chosen || isThisMachine(to.host)) return null;
  return exemptions().some((entry) => covers(entry, to)) ? null : parseProxy(chosen.value, chosen.source);
}

function urlOf({ name, login }: ProxyServer): string {
  const before = login ? `${encodeURIComponent(login.user)}:${encodeURIComponent(login.password)}@` : "";
  return name.replace("socks5://", "socks5h://").replace("://", `://${before}`);
}

/**
 * The variables for another program, which then goes the same ways as we do. Each reads only some of them, and few
 * forgive a missing scheme, so all are given in full and in both cases.
 */
export function proxyEnv(): Record<string, string> {
  const urls = PROXY_NAMES.flatMap((name): [string, string][] => {
    const chosen = variable(name) ?? variable("all_proxy");
    const proxy = chosen && readProxy(chosen.value);
    return chosen ? [[name, proxy ? urlOf(proxy) : chosen.value]] : [];
  });
  if (urls.length === 0) return {};
  // Most programs know the star only where it stands alone.
  const direct = exemptions().includes("*") ? "*" : [...new Set([...exemptions(), ...LOOPBACK])].join();
  const all = [...urls, ["no_proxy", direct] as const];
  // Node reads none of them unless told, and knows no SOCKS.
  const suitsNode = urls.every(([name, url]) => name === "all_proxy" || /^https?:/.test(url));
  return {
    ...Object.fromEntries(all.flatMap(([name, value]) => [name, name.toUpperCase()].map((each) => [each, value]))),
    ...(suitsNode && { NODE_USE_ENV_PROXY: "1" }),
  };
}

/** What a program that was given `proxyEnv` must not repeat to anyone. */
export function proxySecrets(): string[] {
  return Object.values(proxyEnv()).flatMap((url) => {
    const password = /:(?!\/\/)(.*)@/.exec(url)?.[1];
    return password ? [url, password, decode(password)] : [];
  });
}
