export const botOperations = {};
