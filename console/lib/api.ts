// Calls to the admin API. The table of operations gives each route its types, and none of its code is bundled.

import { keepPreviousData, QueryClient, type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { AdminApi } from "../../src/api/operations.js";
import type { Page } from "../../src/api/paging.js";
import type { Place } from "../../src/catalogue/console-places.js";
import { forConsole } from "../../src/catalogue/reword.js";
import { addressOf, pathNow, type Query } from "./location.js";
import { lang } from "./preferences.js";
import { currentSecret, endSession } from "./secret.js";
import { Store } from "./store.js";
import { say } from "./words.js";

/** For what leaves no event, such as a worker that has stopped. */
const POLL_MS = 20_000;

export type Route = keyof AdminApi;
export type Answer<Of extends Route> = AdminApi[Of]["answer"];

/** Where text is wanted, it may come from the reader's URL or form, so it is any text or none, for the node to check. */
type Unchecked<Fields> = {
  [Name in keyof Fields]: Fields[Name] | (Extract<Fields[Name], string> extends never ? never : string | undefined);
};

/** The fields that go into a route's path and its query. */
export type Address<Of extends Route> = Unchecked<AdminApi[Of]["address"]> &
  (Answer<Of> extends Page<unknown> ? { limit?: number; cursor?: string } : unknown);
export type Body<Of extends Route> = Unchecked<AdminApi[Of]["body"]>;

export class Refusal extends Error {
  readonly code: string;
  readonly remedy: string;
  /** The page on which its remedy is carried out. */
  readonly place?: Place;

  constructor({ code, message, remedy, place }: Pick<Refusal, "code" | "message" | "remedy" | "place">) {
    super(message);
    this.code = code;
    this.remedy = remedy;
    this.place = place;
  }
}

export const cache = new QueryClient({
  defaultOptions: {
    queries: { retry: false, refetchInterval: POLL_MS, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

/** For what the server does by itself, and is no operation. */
export function serverUrl(path: string[], query?: Query): string {
  return `api/v1/admin/${addressOf(path, { ...query, lang: lang.value })}`;
}

export function urlOf<Of extends Route>(route: Of, address: Address<Of>): string {
  const query = { ...address } as Query;
  const [, ...path] = route.split("/").map((segment) => {
    if (!segment.startsWith("{")) return segment;
    const value = String(query[segment.slice(1, -1)]);
    delete query[segment.slice(1, -1)];
    return value;
  });
  return serverUrl(path, query);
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
  const refuse = (why?: Refusal): never => {
    throw new Refusal(why ?? { code: "offline", message: say("offline"), remedy: say("offlineRemedy") });
  };
  if (response?.ok) return take(response).catch(() => refuse());
  return refuse(forConsole(await response?.json().catch(() => undefined), lang.value)?.error);
}

export function call<Value>(url: string, init?: RequestInit): Promise<Value> {
  return read(url, async (response) => forConsole(await response.json(), lang.value), init);
}

/** It is read again after each change. While a filter changes, the rows before it stay. */
export function useRead<Of extends Route & `GET ${string}`>(
  route: Of,
  address: Address<Of>,
  enabled: boolean = true,
): UseQueryResult<Answer<Of>, Refusal> {
  const url = urlOf(route, address);
  return useQuery({
    queryKey: ["read", url],
    queryFn: () => call<Answer<Of>>(url),
    placeholderData: keepPreviousData,
    enabled,
  });
}

/** What the reader has last set going, in the words of its button and its dialog. */
export const latestAct = new Store("");

type Wanted = { act: string; isWrong: boolean; answer(given: string | null): void };

/** Set while an act waits for the owner's passphrase. To leave its page is to give the act up. */
export const passphraseWanted = new Store<Wanted | null>(null);
addEventListener("hashchange", () => passphraseWanted.value?.answer(null));

function askPassphrase(act: string, isWrong: boolean): Promise<string | null> {
  passphraseWanted.value?.answer(null);
  return new Promise((resolve) => {
    const answer = (given: string | null): void => {
      if (passphraseWanted.value?.answer === answer) passphraseWanted.set(null);
      resolve(given);
    };
    passphraseWanted.set({ act, isWrong, answer });
  });
}

/** It is kept until the page is left, and stored nowhere. */
let passphrase: string | null = null;
/** By request. One whose answer was lost is sent again under the same key, and so is done once. */
const unanswered = new Map<string, string>();

export async function send<Of extends Exclude<Route, `GET ${string}`>>(
  route: Of,
  address: Address<Of>,
  body?: Body<Of>,
  act: string = latestAct.value,
): Promise<Answer<Of>> {
  const page = pathNow();
  const [[method], url, text] = [route.split(" "), urlOf(route, address), body && JSON.stringify(body)];
  const request = JSON.stringify([route, address, text]);
  const key = unanswered.get(request) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  unanswered.set(request, key);
  const headers = {
    "Content-Type": "application/json",
    "Idempotency-Key": key,
    ...(passphrase !== null && { "X-Errandry-Passphrase": encodeURIComponent(passphrase) }),
  };
  try {
    const answer = await call<Answer<Of>>(url, { method, headers, body: text });
    unanswered.delete(request);
    void cache.invalidateQueries({ queryKey: ["read"] });
    return answer;
  } catch (error) {
    const { code } = error as Refusal;
    if (!["offline", "request_under_way", "admin_failed"].includes(code)) unanswered.delete(request);
    if (code !== "passphrase_needed" && code !== "passphrase_wrong") throw error;
    passphrase = page === pathNow() ? await askPassphrase(act, code === "passphrase_wrong") : null;
    if (passphrase === null) throw new Refusal({ code, message: say("notDone"), remedy: say("passphraseWhy") });
    return send(route, address, body, act);
  }
}
