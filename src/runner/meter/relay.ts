// Streams a provider's response on to the runner, and reads its token usage on the way.

import type { ServerResponse } from "node:http";
import { createParser } from "eventsource-parser";
import { isObject, type JsonObject } from "../../base/json/json.js";
import { dig, looseJson, textAt } from "../../base/json/lookup.js";
import { withoutSecrets } from "../../base/text.js";
import type { Api } from "./apis.js";
import { writtenIn } from "./sizes.js";

const PASSED_HEADERS = /^(content-type|retry-after(-ms)?|x-should-retry|(x-)?request-id)$/;
const MAX_RESPONSE_BYTES = 200_000_000;
const LAST_EVENTS = ["message_stop", "response.completed", "response.incomplete"];
const FAILURE_EVENTS = ["error", "response.failed"];

export interface Observed {
  /** The fields of every report so far. */
  usage: JsonObject;
  written: string;
  /** The last report came after all that was written. */
  isWhole: boolean;
  /** The provider has said that the answer is over. */
  hasEnded: boolean;
  /** It has given the call up. A stream's status is sent before that is known, so it may be 200. */
  hasFailed: boolean;
  responseId: string | null;
  itemIds: string[];
}

export interface Relay {
  api: Api | null;
  /** Providers quote a key that they refuse. */
  secrets: string[];
  /** The runner did not ask for the chunk that reports, and may trip over its empty `choices`. */
  hidesUsage: boolean;
}

/** `name` is that of a stream's event, which some servers do not repeat in its data. */
function note(observed: Observed, api: Api | null, event: unknown, name?: string): void {
  const type = textAt(event, "type") ?? name ?? "";
  const isFailure = FAILURE_EVENTS.includes(type) || Boolean(dig(event, "error"));
  const hasFinished = [dig(event, "choices")].flat().some((choice) => textAt(choice, "finish_reason"));
  observed.hasFailed ||= isFailure;
  observed.hasEnded ||= isFailure || hasFinished || LAST_EVENTS.includes(type);
  const [usage, written] = [api?.usageIn(event), writtenIn(event)];
  observed.written += written;
  observed.responseId ??= textAt(event, "response", "id") ?? textAt(event, "id");
  observed.itemIds.push(
    ...[dig(event, "item"), dig(event, "output")].flat().flatMap((item) => textAt(item, "id") ?? []),
  );
  if (written !== "") observed.isWhole = false;
  if (!isObject(usage)) return;
  // Some servers repeat as 0 or null, at a stream's end, the counts that they gave at its start.
  Object.assign(observed.usage, Object.fromEntries(Object.entries(usage).filter(([, value]) => value)));
  observed.isWhole = type !== "message_start";
}

/** Reads to the end even if the runner has hung up, since the count comes last. It leaves `to` for the caller to end. */
export async function relay(
  from: Response,
  to: ServerResponse,
  { api, secrets, hidesUsage }: Relay,
): Promise<Observed> {
  const observed: Observed = {
    usage: {},
    written: "",
    isWhole: false,
    hasEnded: false,
    hasFailed: false,
    responseId: null,
    itemIds: [],
  };
  const isStream = /event-stream/i.test(from.headers.get("content-type") ?? "");
  to.writeHead(from.status, Object.fromEntries([...from.headers].filter(([name]) => PASSED_HEADERS.test(name))));
  if (isStream) to.flushHeaders();
  const write = (text: string): void => void (to.destroyed || to.write(withoutSecrets(text, secrets)));
  const events = createParser({
    onComment: () => write(":\n\n"),
    onEvent({ event: name, data }) {
      const event = looseJson(data);
      note(observed, api, event, name);
      observed.hasEnded ||= data.startsWith("[DONE]");
      const choices = dig(event, "choices");
      if (hidesUsage && dig(event, "usage") && Array.isArray(choices) && choices.length === 0) return;
      // A regular expression would also start a line after U+2028 and U+2029, which are text here.
      write(`${name ? `event: ${name}\n` : ""}data: ${data.replaceAll("\n", "\ndata: ")}\n\n`);
    },
  });
  const decoder = new TextDecoder();
  let [text, sizeBytes] = ["", 0];
  try {
    for await (const chunk of from.body ?? []) {
      sizeBytes += chunk.length;
      if (sizeBytes > MAX_RESPONSE_BYTES) throw new RangeError("the response has no end");
      if (isStream) events.feed(decoder.decode(chunk, { stream: true }));
      else text += decoder.decode(chunk, { stream: true });
    }
    // Some servers stream under another content type.
    if (isStream || /^\s*(data|event):/.test(text)) events.feed(`${text}\n\n`);
    else {
      const whole = looseJson(text);
      note(observed, api, whole);
      observed.hasEnded = whole !== undefined;
      write(text);
    }
  } catch {
    // The runner sees the same broken response that we did.
    to.destroy();
  }
  return observed;
}
