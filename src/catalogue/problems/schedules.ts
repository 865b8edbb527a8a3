export const scheduleProblems = {} as const;
