export { viewReport } from "./report/report.js";
