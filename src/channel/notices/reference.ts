// The token by which a reply is known to be to one notice. Every mail program keeps a subject.

export const referenceOf = (token: string): string => `(ref ${token})`;

/** Mail programs fold a long subject, and some of them inside a word. */
export function tokenIn(subject: string): string | null {
  return /\[Errandry\].*\(ref([0-9a-f]{32})\)/.exec(subject.replace(/\s+/g, ""))?.[1] ?? null;
}
