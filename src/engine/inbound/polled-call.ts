export { receivePolledCall as takeCall, taskOfCaller } from "./polled.js"; // moved
