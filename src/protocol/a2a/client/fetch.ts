// Fetches a small JSON document, such as a card or its keys.

import { type Json, tryParseJson } from "../../../base/json.js";
import { SECOND_MS } from "../../../base/time.js";
import type { Callee } from "../../../channel/http/connect.js";
import { post } from "../../../channel/http/post.js";
import { following } from "../../../channel/http/redirect.js";
import type { Handoff } from "../../../message/types.js";
import type { Context } from "../../../runtime/context.js";
import { readSettings } from "../../../settings/queries.js";

const FETCH_MS = 15 * SECOND_MS;
const MAX_DOCUMENT_BYTES = 1_000_000;

export interface Fetched {
  /** Where any redirects led. */
  url: string;
  handoff: Handoff;
  document: Json | undefined;
}

export async function fetchJson(
  { store, lifetime }: Context,
  first: string,
  { key, callee }: { key?: string; callee?: Callee } = {},
): Promise<Fetched> {
  const { url, handoff } = await lifetime.run((signal) =>
    following(first, true, (url) =>
      post({
        url,
        callee,
        text: null,
        signal,
        maxReplyBytes: MAX_DOCUMENT_BYTES,
        secrets: key ? [key] : [],
        headers: { accept: "application/json", "A2A-Version": "1.0", ...(key && { authorization: `Bearer ${key}` }) },
        keepWaiting: async (waitedMs) => waitedMs < FETCH_MS,
      }),
    ),
  );
  const text = handoff.outcome === "sent" && handoff.response?.text;
  return { url, handoff, document: text ? tryParseJson(text, await store.read(readSettings)) : undefined };
}
