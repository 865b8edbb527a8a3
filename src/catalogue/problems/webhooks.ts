export const webhookProblems = {} as const;
