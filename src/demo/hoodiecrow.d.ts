declare module "hoodiecrow-imap" {
  import type { Server, Socket } from "node:net";

  export interface ImapServer {
    server: Server;
    connectionHandlers: ((connection: { socket: Socket; inputHandler: false | ((line: string) => void) }) => void)[];
    /** `raw` is the mail's bytes, one to a character. */
    appendMessage(mailbox: string, flags: string[], received: Date, raw: string): void;
  }

  export default function hoodiecrow(options: {
    plugins: string[];
    users: Record<string, { password: string }>;
  }): ImapServer;
}
