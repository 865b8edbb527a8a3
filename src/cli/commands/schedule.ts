import type { Declared } from "../command.js";

export const scheduleCommands: Declared[] = [];
