export { setPlanner, setTemplate } from "../setup/setup.js"; // moved
