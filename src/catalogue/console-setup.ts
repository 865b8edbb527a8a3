// The console's words for setting a node up.

export const setupConsole = {} as const;
