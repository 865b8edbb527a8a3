import { fail } from "./error.js";
import { isConfidential } from "./names.js";

/** `allowHttp` is the one host that the owner lets the key go to unencrypted, with or without its port. */
export function checkKeyRoute(baseUrl: string, key: string | null, allowHttp: string | undefined): void {
  const { origin, host, hostname } = new URL(baseUrl);
  if (!key || isConfidential(baseUrl) || [host, hostname].includes(allowHttp?.toLowerCase() ?? "")) return;
  fail("model_key_needs_tls", { server: origin, host: hostname });
}
