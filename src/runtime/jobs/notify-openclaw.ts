export { openclawTarget } from "../../channel/notices/openclaw.js";
