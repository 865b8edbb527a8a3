// Which certificates a mail server may show.

import { rootCertificates } from "node:tls";
import type { Login } from "./server.js";

/** A private CA is trusted beside the usual ones, and only for this account. */
export function tlsOf({ ca }: Login): { ca?: string[]; rejectUnauthorized: true } {
  return { rejectUnauthorized: true, ...(ca && { ca: [...rootCertificates, ca] }) };
}
