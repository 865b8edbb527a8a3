// Proxies and connections.

export const networkProblems = {} as const;
