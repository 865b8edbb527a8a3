// A2A, on the official SDK. docs/a2a.md describes it.

import { lazy } from "../../base/async.js";
import type { Protocol } from "../../runtime/codec.js";
import type { Context } from "../../runtime/context.js";

export function a2a(context: Context): Protocol {
  return {
    name: "a2a",
    codec: lazy(async () => (await import("./codec/index.js")).a2a),
    client: lazy(async () => (await import("./client/index.js")).clientOf(context)),
  };
}
