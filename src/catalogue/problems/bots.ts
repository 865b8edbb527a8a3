// Bots, and replies to notices.

export const botProblems = {} as const;
