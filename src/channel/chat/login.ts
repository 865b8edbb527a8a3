export { loginOn } from "../relay.js";
