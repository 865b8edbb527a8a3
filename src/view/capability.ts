export { viewCapability } from "./peer.js";
export type { CapabilityView } from "./shapes/index.js";
