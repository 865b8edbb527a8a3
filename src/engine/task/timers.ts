export { fireTimer } from "./advance.js"; // moved
