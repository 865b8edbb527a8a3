// Keeps other sites' pages away from the admin API.

import { isIP } from "node:net";
import type { ConfigView } from "../../api/setup/config.js";
import { fail } from "../../base/error.js";
import { isLoopback } from "../../base/names.js";

type Own = Pick<ConfigView, "url" | "consoleHosts">;

/** A page that rebinds its own name to this address still sends that name. An IP address cannot be rebound. */
export function checkHost(host: string, { url, consoleHosts }: Own): void {
  const name = /^(\[[\da-f:.]+\]|[\w.-]+)(?::\d+)?$/i.exec(host)?.[1]?.toLowerCase() ?? "";
  const isOwn = consoleHosts.includes(name) || (url !== null && new URL(url).hostname === name);
  if (!isOwn && !isLoopback(name) && !isIP(name.replace(/^\[|\]$/g, ""))) fail("host_refused", { host });
}

/** A program sends no Origin. A browser does, and only the console's own page may call. */
export function checkSameOrigin({ headers }: Request, { url }: Own): void {
  const origin = headers.get("origin");
  if (origin === null || (url !== null && origin === new URL(url).origin)) return;
  if (!URL.canParse(origin) || new URL(origin).host !== headers.get("host")?.toLowerCase()) fail("origin_refused");
}
