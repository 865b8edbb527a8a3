// A request's place in a chain of delegation, which agent-network and A2A's billing extension write alike.

import { z } from "zod";
import type { JsonObject } from "../base/json/json.js";
import { ID } from "../base/names.js";
import { MAX_DEPTH } from "../billing/tree.js";
import type { Request } from "../message/types.js";

const id = z.string().regex(ID);

export const chainFields = {
  allowSubtasks: z.boolean().nullish(),
  chain: z
    .object({
      ancestors: z
        .array(id)
        .min(1)
        .max(MAX_DEPTH + 1),
      reference: id,
      parentReference: id.optional(),
      rootReference: id.optional(),
      maxDepth: z.int().min(0).default(MAX_DEPTH),
    })
    .nullish(),
};

type Chained = Pick<Request, "allowsSubtasks" | "chain">;

export function readChain({ allowSubtasks, chain }: z.infer<z.ZodObject<typeof chainFields>>): Chained {
  return { ...(allowSubtasks && { allowsSubtasks: true }), ...(chain && { chain }) };
}

export function writeChain({ allowsSubtasks, chain }: Chained): JsonObject {
  return { ...(allowsSubtasks && { allowSubtasks: true }), ...(chain && { chain: { ...chain } }) };
}
