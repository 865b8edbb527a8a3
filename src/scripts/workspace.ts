// Which node `--workspace` means, and the files beside it that the owner goes on editing.

import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Node } from "../api/node.js";
import { hasNodeFile, homeOf } from "../api/open.js";
import { importWorkspace } from "../api/workspace/import.js";
import { identityRecord } from "../api/workspace/records.js";
import { codeOf, explain, problemOf } from "../base/error.js";
import type { Shell } from "../cli/shell.js";
import { folderOf } from "../protocol/agent-network/workspace/read.js";
import type { Context } from "../runtime/context.js";

const DEFAULT_NAME = "My Agent";

export class Workspace {
  /** The node's home, which in a workspace is also where its files are. */
  readonly folder: string;
  readonly #shell: Shell;
  readonly #isWorkspace: boolean;

  /** A node's own folder will do as a workspace too. Without one, it is the node that `errandry` would use. */
  constructor(shell: Shell, workspace: string | undefined) {
    this.#shell = shell;
    this.#isWorkspace = workspace !== undefined && !hasNodeFile(workspace);
    this.folder = workspace === undefined ? homeOf({}) : this.#isWorkspace ? folderOf(workspace) : resolve(workspace);
    shell.home = this.folder;
  }

  get identityFile(): string {
    return join(this.folder, "identity.json");
  }

  /** The first use takes in the whole workspace. Later ones take in edits to the identity and the friends. */
  async open(): Promise<Node> {
    const shell = this.#shell;
    if (!existsSync(this.identityFile)) return shell.node();
    const node = await shell.nodeFor(this.folder);
    const isFirst = (await node.audit.list({ action: "workspace_imported", limit: 1 })).length === 0;
    try {
      const { warnings, peers } = await importWorkspace(node.context, this.folder, { peopleOnly: !isFirst });
      if (isFirst || peers > 0) for (const warning of warnings) shell.warn(warning);
    } catch (error) {
      // Edits that wait for the owner are no reason to stop the agent's other work.
      if (codeOf(error) !== "passphrase_needed") throw error;
      shell.warn(explain(problemOf(error), shell.lang));
    }
    return node;
  }

  async context(): Promise<Context> {
    return (await this.open()).context;
  }

  /** Null if there is neither a node nor a workspace. */
  openIfThere(): Promise<Node | null> {
    return this.open().catch((error: unknown) =>
      /^(node_missing|database_empty)$/.test(codeOf(error)) ? null : Promise.reject(error),
    );
  }

  /** A new node in a workspace gets an identity.json, in which the scripts' users expect to enter their mailbox. */
  async openOrMake(): Promise<Node> {
    const found = await this.openIfThere();
    if (found) return found;
    const node = await this.#shell.createNode({ name: DEFAULT_NAME });
    if (!this.#isWorkspace) return node;
    const login = (port: number) => ({ host: "", port, user: "", password: "" });
    const identity = {
      ...(await node.context.store.read(identityRecord)),
      email: { smtp: login(465), imap: login(993) },
    };
    await writeFile(this.identityFile, `${JSON.stringify(identity, null, 2)}\n`, { mode: 0o600, flag: "wx" });
    await node.importWorkspace(this.folder);
    return node;
  }
}
