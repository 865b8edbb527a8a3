export type { Ranked } from "../task/choose.js"; // moved
export { rankPeers } from "../task/choose.js"; // moved
