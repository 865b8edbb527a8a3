export type { KeySettings } from "./register.js"; // moved
export { withClient, withoutClient } from "./register.js"; // moved
