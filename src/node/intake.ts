// The one way in. Every channel's parcel is read by its dialect here, and enters the engine.

import { NodeError, problemOf } from "../base/error.js";
import { setAside } from "../engine/hold.js";
import { receive } from "../engine/receive.js";
import type { Parcel, Receipt } from "../message/types.js";
import { readSettings } from "../settings/queries.js";
import type { Context } from "./context.js";
import { translator } from "./wiring.js";

/** Resolves once the outcome is committed. It rejects only if the store fails: no message can block the next. */
export async function takeIn({ store, engine }: Context, parcel: Parcel): Promise<Receipt> {
  try {
    const inbound = await translator.read(parcel, await store.read(readSettings));
    return await engine.run(receive, { parcel, inbound });
  } catch (error) {
    if (error instanceof NodeError && error.code === "store_failed") throw error;
    return engine.run(setAside, parcel, problemOf(error));
  }
}
