// What this node tells an A2A caller.

export const a2aServerProblems = {} as const;
