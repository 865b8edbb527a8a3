import type { Declared } from "../command.js";

export const webhookCommands: Declared[] = [];
