// The secret that this browser is signed in with. It is no cookie, since a cookie goes to every port of a host.
//
// A loaded page serves one session at most. When that ends the page is loaded again, so no draft, passphrase, dialog or
// answer is left for whoever signs in next.

import { storage } from "./store.js";

/** Two nodes may stand below one proxy. */
const NAME = `session ${location.pathname}`;

let secret = storage?.getItem(NAME) ?? null;
let isLeaving = false;

export const currentSecret = (): string | null => secret;

/** For a page that has served no session. Without storage it lasts until the page is left. */
export function keepSecret(given: string): void {
  secret = given;
  storage?.setItem(NAME, given);
}

/** It never settles: nothing more is to happen on this page. */
export function endSession(): Promise<never> {
  if (storage?.getItem(NAME) === secret) storage.removeItem(NAME);
  if (!isLeaving) location.reload();
  isLeaving = true;
  return new Promise(() => {});
}

// Another tab has signed in or out.
addEventListener("storage", () => storage?.getItem(NAME) === secret || endSession());
