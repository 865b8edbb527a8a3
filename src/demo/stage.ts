import type { Node } from "../api/node.js";
import type { CreateOptions } from "../api/open.js";
import type { ModelEndpoint } from "../base/model.js";
import type { Shell } from "../cli/shell.js";
import type { MailServer } from "./mail-server.js";

/** A command to try, and the folder of the node to try it on. */
export type Suggestion = [home: string, command: string];

/** What each part of the demo has to work with. All of it goes when the demo ends. */
export interface Stage {
  shell: Shell;
  mail: MailServer;
  model: ModelEndpoint | null;
  signal: AbortSignal;
  node(home: string, options: CreateOptions): Promise<Node>;
  /** Runs a node, with its console. Gives its URL. */
  serve(node: Node): Promise<string>;
  /** The demo stays up for as long as this does. */
  keep(work: Promise<void>): void;
}
