export { act, refuseCaller } from "./receive.js"; // moved
