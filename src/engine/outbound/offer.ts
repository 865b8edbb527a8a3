export { addPush, offerToPoller as offer, removePush } from "./callbacks.js"; // moved
