export { actOnFinding as act, refuseCaller } from "./receive.js"; // moved
