import { hash } from "node:crypto";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { fail } from "./error.js";
import { REDACTED } from "./names.js";

/** A shorter key could be an ordinary word of a result, which must not be altered. */
const MIN_REDACTED_LENGTH = 12;

/** Bytes as text: UTF-8, or what a byte order mark says (Windows PowerShell redirects into UTF-16). */
export function decodeText(bytes: Uint8Array): string {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    return fail("not_utf8");
  }
}

/** Sorting the marks on one letter takes quadratic time, so a run of them is parted after 30, as UAX #15 §13 has it. */
export function normalized(text: string, form: "NFC" | "NFKC" = "NFC"): string {
  return text.replace(/[\p{M}\uff9e\uff9f]{30}(?=[\p{M}\uff9e\uff9f])/gu, "$&\u034f").normalize(form);
}

export function withoutSecrets(text: string, secrets: string[]): string {
  return secrets.reduce(
    (rest, secret) => (secret.length < MIN_REDACTED_LENGTH ? rest : rest.replaceAll(secret, REDACTED)),
    text,
  );
}

export function sha256(content: string | Uint8Array): string {
  return hash("sha256", content);
}
