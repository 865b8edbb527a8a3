// A task's files that its runner cannot read. The requester always learns of them.

import { excerpt, type Problem } from "../base/error.js";
import type { FileText } from "../file/types.js";

/** Thrown by a runner that can read none of a task's files. */
export class FilesUnread extends Error {
  readonly names: string;
  /** For the owner alone. */
  readonly why: Problem | undefined;

  constructor(names: string, why?: Problem) {
    super("none of the files can be read");
    this.names = names;
    this.why = why;
  }
}

/** The note for a result that is made without the `unread` files, if there are any. Throws if they are all there is. */
export function noteOnUnread(unread: FileText[], all: FileText[], why?: Problem): string | false {
  if (unread.length === 0) return false;
  const names = unread.map(({ name }) => name).join(", ");
  if (unread.length === all.length) throw new FilesUnread(names, why);
  return `No text could be read from ${excerpt(names)}, so the work was done without that.`;
}
