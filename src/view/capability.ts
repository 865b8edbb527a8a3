// A capability, as users and scripts see it.

import type { Capability } from "../peer/types.js";

/** A capability as an Agent Card has it. */
export interface CapabilityView {
  capability_id: string;
  name: string;
  description: string;
  input_schema: Capability["inputSchema"];
  output_schema: Capability["outputSchema"];
}

export function viewCapability({ id, name, description, inputSchema, outputSchema }: Capability): CapabilityView {
  return { capability_id: id, name, description, input_schema: inputSchema, output_schema: outputSchema };
}
