import type { JsonLimits } from "../base/json.js";

/** Base64 with its line breaks. */
const MAIL_OVERHEAD = 1.37;
const ENVELOPE_BYTES = 4096;

/** Whether a message that carries these texts stays within the limit on every channel. */
export function fitsOnWire(texts: readonly string[], { maxMessageBytes }: JsonLimits): boolean {
  return (Buffer.byteLength(JSON.stringify(texts, null, 6)) + ENVELOPE_BYTES) * MAIL_OVERHEAD <= maxMessageBytes;
}
