// An A2A card has no id, and one agent's URL can be written in many ways. This finds the peers that are called where
// a card's agent is.

import { addressIn, isThisMachine } from "../base/net/address.js";
import type { Card, Peer } from "./types.js";

function placeOf(url: string): string {
  const { hostname, port, pathname, searchParams } = new URL(url);
  const host = isThisMachine(addressIn(url) ?? "") ? "localhost" : hostname.replace(/\.$/, "");
  const path = pathname
    .replace(/%[0-7][\da-f]/gi, decodeURIComponent)
    .replace(/\/+/g, "/")
    .replace(/\/$/, "");
  searchParams.sort();
  return `${host}:${port}${path}?${searchParams}`;
}

export function twinsOf({ url, binding }: Card, peers: Peer[]): Peer[] {
  if (!url || !binding) return [];
  const place = placeOf(url);
  return peers.filter(
    (peer) =>
      peer.binding?.tenant === binding.tenant &&
      [peer.url, peer.onCard.url].some((each) => each && placeOf(each) === place),
  );
}
