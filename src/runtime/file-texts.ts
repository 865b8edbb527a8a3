// Reads a task's files for a peer that takes only their text. That is too slow for a transaction, so it is done between two.

import { codeOf } from "../base/error.js";
import type { Order } from "../engine/task/delegate.js";
import { textsOf } from "../file/text.js";
import { readRunners } from "../settings/queries.js";
import type { Store } from "../store/store.js";

/** Calls `place` with the order, and again with the files' text in it if the peer turns out to need that. */
export async function withFileTexts<T, Given extends Pick<Order, "brief" | "blobs" | "fileTexts">>(
  { store, home }: { store: Store; home: string },
  order: Given,
  cameWithToken: boolean,
  place: (order: Given) => Promise<T>,
): Promise<T> {
  return place(order).catch(async (error: unknown) => {
    if (codeOf(error) !== "file_text_needed") throw error;
    const files = order.brief.files.map(({ name, sha256 }) => ({ name, bytes: order.blobs.get(sha256) as Uint8Array }));
    // What comes with a token may be anybody's. What the owner attaches is the owner's to open.
    const needsSandbox = cameWithToken && (await store.read(readRunners))[0].sandbox !== false;
    return place({ ...order, fileTexts: await textsOf(files, { hidden: [home], needsSandbox }) });
  });
}
