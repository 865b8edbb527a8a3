// The forms of the names that reach headers, URLs and command lines.

import { excerpt, fail } from "./error.js";

/** A task's, agent's or message's id. It cannot be a path, a flag or a second header line. */
export const ID = /^[A-Za-z0-9](?!.*\.\.)[\w.:-]{0,127}$/;

export const MAIL_ADDRESS = /^(?=.{3,254}$)[\w.!#$%&'*+/=?^`{|}~-]+@[A-Za-z0-9](?:[A-Za-z0-9.-]*[A-Za-z0-9])?$/;

/** A customer's or a collection's name, in any script. It is one segment of a URL's path. */
const LABEL = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.-]{0,127}$/u;

export const CAPABILITY_ID = /^(?=.{1,100}$)[a-z0-9]+(-[a-z0-9]+)*$/;

/** A header that may carry a key: any but those that frame or route the request. */
export const KEY_HEADER =
  /^(?!(host|connection|keep-alive|upgrade|expect|te|trailer|transfer-encoding|content-[\w-]+)$)[\w-]{1,100}$/i;

/** Stands for a secret in whatever is stored or shown. */
export const REDACTED = "[redacted]";

const MAX_NAME_LENGTH = 100;
/** RFC 9110 §4.1. The work on a host name that is not ASCII grows faster than its length. */
const MAX_URL_LENGTH = 8000;

/** The name that an agent gives itself, as one short line that the owner can type. */
export function readName(name: string): string | null {
  return excerpt(name.replace(/\p{Cc}+/gu, " ").trim(), MAX_NAME_LENGTH) || null;
}

export function checkId(id: string): string {
  return ID.test(id) ? id : fail("id_invalid", { id });
}

export function checkLabel(name: string): string {
  return LABEL.test(name) ? name.normalize() : fail("name_invalid", { name });
}

/** An address in the form in which addresses are compared, or null if it is none. */
export function readAddress(address: string | undefined): string | null {
  return address && MAIL_ADDRESS.test(address) ? address.toLowerCase() : null;
}

export function checkMailAddress(address: string): string {
  return readAddress(address) ?? fail("address_invalid", { address });
}

export function isHttpUrl(text: string): boolean {
  if (text.length > MAX_URL_LENGTH || !URL.canParse(text)) return false;
  const url = new URL(text);
  return /^https?:$/.test(url.protocol) && !url.username && !url.password;
}

/** A URL that paths are added to, without its last slash. */
export function checkBaseUrl(text: string): string {
  if (!isHttpUrl(text) || /[?#]/.test(text)) fail("url_invalid");
  return new URL(text).href.replace(/(?<!\/)\/+$/, "");
}

export function originOf(url: string | null): string | null {
  return url && new URL(url).origin;
}

export function checkOrigin(text: string): string {
  return new URL(checkBaseUrl(text)).origin;
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}

/** Whether a key may be sent to this URL. */
export function isConfidential(url: string): boolean {
  const { protocol, hostname } = new URL(url);
  return protocol === "https:" || isLoopback(hostname);
}

/** `allowHttp` is the one host that the owner lets the key go to unencrypted, with or without its port. */
export function checkKeyRoute(baseUrl: string, key: string | null, allowHttp: string | undefined): void {
  const { origin, host, hostname } = new URL(baseUrl);
  if (!key || isConfidential(baseUrl) || [host, hostname].includes(allowHttp?.toLowerCase() ?? "")) return;
  fail("model_key_needs_tls", { server: origin, host: hostname });
}
