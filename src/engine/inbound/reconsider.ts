export { ALREADY_CHECKED } from "./arrival.js"; // moved
export { reconsider, reconsiderPeer, reopen } from "./receive.js"; // moved
