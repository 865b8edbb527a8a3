export { ratePeers } from "./health.js";
export type { RatedPeer } from "./shapes/index.js";
