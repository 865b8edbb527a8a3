// Carries a file's records into a collection, a batch at a time.

import { setTimeout as sleep } from "node:timers/promises";
import { fail } from "../base/error.js";
import type { JsonObject } from "../base/json/json.js";
import { BATCH, type Collection } from "../customer/data.js";
import type { CollectionRef } from "../engine/customer/data.js";
import { abandonLoad, addRecords, beginLoad, clearStaged, finishLoad } from "../engine/customer/data.js";
import type { Context } from "./context.js";

/** It lets other processes have the write lock. */
const PAUSE_MS = 5;

export async function clearData({ engine }: Context, customerId: string | null): Promise<void> {
  while (await engine.run(clearStaged, customerId)) await sleep(PAUSE_MS);
}

/** If it fails, the collection is as it was. `maxBytes` is for the records as they are stored. */
export async function loadRecords(
  context: Context,
  place: CollectionRef,
  records: AsyncIterable<JsonObject>,
  maxBytes: number,
): Promise<{ loaded: Collection; firstRecord: JsonObject | null }> {
  const { engine } = context;
  const load = await engine.run(beginLoad, place);
  let [bodies, batchBytes, totalBytes]: [string[], number, number] = [[], 0, 0];
  let firstRecord: JsonObject | null = null;
  try {
    for await (const record of records) {
      firstRecord ??= record;
      const body = JSON.stringify(record);
      bodies.push(body);
      batchBytes += Buffer.byteLength(body);
      if (totalBytes + batchBytes > maxBytes) fail("records_too_large", { limit: maxBytes });
      if (bodies.length < BATCH.records && batchBytes < BATCH.bytes) continue;
      await engine.run(addRecords, load, bodies);
      [bodies, batchBytes, totalBytes] = [[], 0, totalBytes + batchBytes];
    }
    return { loaded: await engine.run(finishLoad, load, bodies), firstRecord };
  } finally {
    // Neither failure changes what came of the load, and the job that was booked clears what is left.
    await engine.run(abandonLoad, load).catch(() => {});
    await clearData(context, place.customerId).catch(() => {});
  }
}
