export { addPush, offer, removePush } from "./callbacks.js"; // moved
