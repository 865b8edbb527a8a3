export { copyOut, handOut } from "./collect.js"; // moved
