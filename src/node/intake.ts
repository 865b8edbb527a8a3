// The one way in. Every channel's parcel is read by its dialect here, and enters the engine.

import { codeOf, problemOf } from "../base/error.js";
import type { Dialect } from "../dialect/dialect.js";
import { setAside } from "../engine/hold.js";
import { type Gate, receive } from "../engine/receive.js";
import type { Parcel, Receipt } from "../message/types.js";
import { readSettings } from "../settings/queries.js";
import type { Context } from "./context.js";
import { loadDialects, translator } from "./wiring.js";

/** A parcel that came by no mail. */
export function bareParcel(channel: string, text: string, atMs: number): Parcel {
  return { channel, subject: null, text, atMs, address: null, transportId: null, raw: null };
}

/**
 * Resolves once the outcome is committed. It rejects only if the store fails or the gate is shut: no message can block
 * the next. `dialect` is that of the route, if it came by one.
 */
export async function takeIn(
  { store, engine }: Context,
  parcel: Parcel,
  { dialect, gate }: { dialect?: Dialect; gate?: Gate } = {},
): Promise<Receipt> {
  try {
    const inbound = await (dialect ?? translator).read(parcel, await store.read(readSettings));
    return await engine.run(receive, { parcel, inbound }, gate);
  } catch (error) {
    if (codeOf(error) === "store_failed" || codeOf(error) === "rate_limited") throw error;
    const text = (await loadDialects()).reduce((rest, { conceal }) => conceal?.(rest) ?? rest, parcel.text);
    return engine.run(setAside, text === parcel.text ? parcel : { ...parcel, text, raw: null }, problemOf(error));
  }
}
