// Calls to the admin API.

import { keepPreviousData, QueryClient, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { addressOf, type Query } from "./location.js";
import { lang } from "./preferences.js";
import { currentSecret, endSession } from "./secret.js";
import { Store } from "./store.js";
import type { Explanation } from "./types.js";
import { say } from "./words.js";

/** For what leaves no event, such as a worker that has stopped. */
const POLL_MS = 20_000;

export class Refusal extends Error implements Explanation {
  readonly code: string;
  readonly remedy: string;

  constructor({ code, message, remedy }: Explanation) {
    super(message);
    this.code = code;
    this.remedy = remedy;
  }
}

export const cache = new QueryClient({
  defaultOptions: {
    queries: { retry: false, refetchInterval: POLL_MS, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

export function urlOf(path: string[], query?: Query): string {
  return `api/v1/admin/${addressOf(path, { ...query, lang: lang.value })}`;
}

/** Asks with the session's secret, and gives what `take` makes of the answer. */
export async function read<Value>(
  url: string,
  take: (response: Response) => Promise<Value>,
  init?: RequestInit,
): Promise<Value> {
  const headers = new Headers(init?.headers);
  const secret = headers.has("Authorization") ? null : currentSecret();
  if (secret !== null) headers.set("Authorization", `Bearer ${secret}`);
  const response = await fetch(url, { ...init, headers }).catch(() => null);
  if (response?.status === 401 && secret !== null) return endSession();
  const refuse = (why?: Explanation): never => {
    throw new Refusal(why ?? { code: "offline", message: say("offline"), remedy: say("offlineRemedy") });
  };
  if (response?.ok) return take(response).catch(() => refuse());
  return refuse((await response?.json().catch(() => undefined))?.error);
}

export function call<Answer>(url: string, init?: RequestInit): Promise<Answer> {
  return read(url, (response) => response.json(), init);
}

/** It is read again after each change. While a filter changes, the rows before it stay. */
export function useRead<Answer>(
  path: string[],
  query?: Query,
  enabled: boolean = true,
): UseQueryResult<Answer, Refusal> {
  const url = urlOf(path, query);
  return useQuery({
    queryKey: ["read", url],
    queryFn: () => call<Answer>(url),
    placeholderData: keepPreviousData,
    enabled,
  });
}

/** Set while an act waits for the owner's passphrase. */
export const passphraseWanted = new Store<{ isWrong: boolean; answer(given: string | null): void } | null>(null);

/** It is kept until the page is left, and stored nowhere. */
let passphrase: string | null = null;
/** By request. One whose answer was lost is sent again under the same key, and so is done once. */
const unanswered = new Map<string, string>();

export async function send<Answer>(method: string, path: string[], body?: object, query?: Query): Promise<Answer> {
  const [url, text] = [urlOf(path, query), body && JSON.stringify(body)];
  const request = `${method} ${addressOf(path, query)} ${text}`;
  const key = unanswered.get(request) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  unanswered.set(request, key);
  const headers = {
    "Content-Type": "application/json",
    "Idempotency-Key": key,
    ...(passphrase !== null && { "X-Errandry-Passphrase": encodeURIComponent(passphrase) }),
  };
  try {
    const answer = await call<Answer>(url, { method, headers, body: text });
    unanswered.delete(request);
    void cache.invalidateQueries({ queryKey: ["read"] });
    return answer;
  } catch (error) {
    const { code } = error as Refusal;
    if (!["offline", "request_under_way", "admin_failed"].includes(code)) unanswered.delete(request);
    if (code !== "passphrase_needed" && code !== "passphrase_wrong") throw error;
    passphrase = await new Promise((answer) => passphraseWanted.set({ isWrong: code === "passphrase_wrong", answer }));
    passphraseWanted.set(null);
    if (passphrase === null) throw new Refusal({ code, message: say("notDone"), remedy: say("passphraseWhy") });
    return send(method, path, body, query);
  }
}
