// An answer may come to the node's URL, so whoever waits for one listens there whenever nothing else does.

import type { Node } from "../api/node.js";
import { pauseFor } from "../base/async.js";
import type { Serving } from "./serve.js";

const LISTEN_RETRY_MS = 250;

/** Null while another process of this node listens, and takes the answer for both. */
async function tryListening(node: Node): Promise<Serving | null> {
  const { url, serving } = await node.status();
  if (!url || serving) return null;
  const { listen } = await import("./serve.js");
  return listen(node).catch(() => null);
}

async function keepListening(node: Node, first: Serving | null, over: AbortSignal): Promise<void> {
  let listening = first;
  while (!over.aborted) {
    await pauseFor(LISTEN_RETRY_MS, over);
    if (!over.aborted) listening ??= await tryListening(node).catch(() => null);
  }
  await listening?.close();
}

export async function whileListening<T>(node: Node, wait: () => Promise<T>): Promise<T> {
  const over = new AbortController();
  const listening = keepListening(node, await tryListening(node), over.signal);
  return wait().finally(() => {
    over.abort();
    return listening;
  });
}
