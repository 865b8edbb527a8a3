// The words of webhooks.

export const webhookHelp = {} as const;

export const webhookScreens = {} as const;

export const webhookNotes = {} as const;

export const webhookActions = {} as const;

export const webhookConsole = { webhooks: ["Webhooks", "Webhook"] } as const;
