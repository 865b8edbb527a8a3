// The words of bots, and of replies to notices.

export const botHelp = {} as const;

export const botScreens = {} as const;

export const botConsole = {} as const;

export const botActions = {} as const;
