export { copyOut, handToOwner as handOut } from "./collect.js"; // moved
