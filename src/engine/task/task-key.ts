export { passKeyOf, taskOfPassKey } from "../outbound/callbacks.js"; // moved
