/** What the browser keeps for this origin, port included. Null where it forbids that. */
export const storage: Storage | null = (() => {
  try {
    return localStorage;
  } catch {
    return null;
  }
})();
