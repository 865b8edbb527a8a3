// Setting a node up in the browser.

export const setupProblems = {} as const;
