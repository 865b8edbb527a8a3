export { type FailingPeer, failingPeers } from "./health.js";
