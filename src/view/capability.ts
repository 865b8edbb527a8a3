// A capability, as users and scripts see it.

import type { Capability } from "../peer/types.js";
import type { CapabilityView } from "./shapes/index.js";

export function viewCapability({ id, name, description, inputSchema, outputSchema }: Capability): CapabilityView {
  return { capability_id: id, name, description, input_schema: inputSchema, output_schema: outputSchema };
}

export type { CapabilityView } from "./shapes/index.js";
