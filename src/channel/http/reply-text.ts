// A response's body as text that may be stored and shown.

import { isUtf8 } from "node:buffer";
import { guessText } from "../../base/encoding.js";
import { REDACTED } from "../../base/names.js";
import { withoutSecrets } from "../../base/text.js";
import type { HttpResponse } from "../../message/transport.js";

/** A refusal is no result, so a key is cut out of it even if it could be an ordinary word. */
const MIN_REFUSED_KEY_LENGTH = 6;
const MAX_SPELLED_KEY_LENGTH = 4000;

/** PHP writes / as \/, Gson = as \u003d, .NET + as \u002B, and a URL or a page has escapes of its own. */
function anySpelling(key: string): RegExp {
  const pattern = key.replace(/[^A-Za-z\d]/g, (mark) => {
    const code = mark.charCodeAt(0);
    const [hex, unit] = [code.toString(16), code.toString(16).padStart(4, "0")];
    return String.raw`(?:\\?\u${unit}|\\u${unit}|%${hex}|&#x0*${hex};|&#0*${code};)`;
  });
  return new RegExp(String.raw`(?<![a-z\d])${pattern}(?![a-z\d])`, "gi");
}

/**
 * A server on Chinese Windows writes GBK. A result is taken for that only if it says so, since a wrong guess would spoil
 * all of it for one bad byte. A server that repeats a key of ours does not get it into an error.
 */
export async function replyText(
  bytes: Uint8Array,
  { status, contentType = "" }: Pick<HttpResponse, "status" | "contentType">,
  keys: string[],
): Promise<string> {
  const guessed = isUtf8(bytes) || (status < 300 && !/charset="?gb/i.test(contentType)) ? null : await guessText(bytes);
  const text = withoutSecrets(guessed?.text ?? new TextDecoder().decode(bytes), keys);
  if (status < 300) return text;
  return keys
    .filter(({ length }) => length >= MIN_REFUSED_KEY_LENGTH && length <= MAX_SPELLED_KEY_LENGTH)
    .reduce((rest, key) => rest.replace(anySpelling(key), REDACTED), text);
}
