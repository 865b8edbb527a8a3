// Setting the node up and keeping it: its mailbox, its passphrase, a check of all that, backups and workspaces.

import { z } from "zod";
import { chooseMailbox, viewProvider } from "../../channel/mail/account.js";
import { callback, flag, local, optionalText, signal, someText, text, whole, yesOrNo } from "../fields.js";
import { operation } from "../operation.js";
import { changePassphrase } from "../owner.js";
import { backUp } from "../upkeep/backup.js";
import { importWorkspace } from "../workspace/import.js";
import { viewMailSetup } from "./mailbox.js";

const MAILBOX = {
  address: flag("--address <address>", "mailAddress", text),
  /** For an address whose domain does not tell. */
  provider: flag("--provider <name>", "mailProvider"),
  /** Such as `smtps://mail.example.test:465`, or `smtp://…:587` for STARTTLS. A known provider needs none. */
  smtp: flag("--smtp <url>", "mailSmtp"),
  /** Such as `imaps://mail.example.test:993`. */
  imap: flag("--imap <url>", "mailImap"),
};

export const setupOperations = {
  /** Logs in to both servers, and saves the account only if that works. Mail from this moment on counts. */
  setMail: operation({
    help: "mailSet",
    input: {
      ...MAILBOX,
      /** An app password or authorisation code, where the provider issues those. */
      password: { schema: optionalText, http: text },
      /** In place of a password: a command line that prints a fresh OAuth2 access token. */
      tokenCommand: flag("--token-command <command>", "mailTokenCommand", local(optionalText)),
      ca: flag("--ca <file>", "mailCa", optionalText.describe("The certificates of a private CA, as PEM text.")),
      /** A proxy's URL, or `none`. The default, `auto`, tries the proxy that the environment names, and then none. */
      proxy: flag("--proxy <url>", "mailProxy"),
    },
    passphrase: "mail set",
    run: chooseMailbox,
    output: ({ mailbox }) => mailbox,
    http: { route: "PUT /mail", id: "setMail" },
  }),

  /** The provider whose settings `setMail` would use for an address, with what it takes to log in there. */
  mailProvider: operation({ input: MAILBOX, effect: "reads", run: viewProvider }),

  mailSetup: operation({
    internal: true,
    input: {
      address: optionalText.describe("An address whose provider is to be found, by its domain's MX record too."),
    },
    run: (context, { address }) => viewMailSetup(context, address),
    output: ({ mailSetup }) => mailSetup,
    http: {
      route: "GET /mail",
      id: "showMail",
      summary: "The mailbox's servers, and the providers whose servers need not be given.",
    },
  }),

  /** Tries the mailbox link by link, and the runner. It sends the mailbox one mail. */
  doctor: operation({
    help: "doctor",
    input: {
      /** How long the mail to the mailbox itself may take. The default is 60. */
      timeoutSeconds: flag("--timeout <seconds>", "doctorTimeout", {
        schema: whole(1, 3600).default(60),
        http: whole(1, 600).optional(),
      }),
      /** Gives the runner a small task, which may cost a few tokens. */
      tryRunner: flag("--try-runner", "doctorTryRunner", yesOrNo),
      /** Leaves out all the other checks. */
      only: z.enum(["mailbox", "runners"]).optional().describe("Leaves out all the other checks."),
      signal,
    },
    effect: "idempotent",
    run: (context, options) =>
      context.lifetime.run(
        async (stop) => (await import("./doctor.js")).examineNode(context, options, stop),
        options.signal,
      ),
    output: ({ doctorReport }) => doctorReport,
    http: { route: "POST /doctor", id: "doctor" },
    cli: { usage: "doctor", examples: ["", "--try-runner"], show: "doctor" },
  }),

  /** Sets the owner's passphrase, or with null removes it. A function is called once the present one has been given. */
  setPassphrase: operation({
    input: { passphrase: z.union([text, z.null(), callback<() => Promise<string>>()]) },
    args: ["passphrase"],
    passphrase: "passphrase",
    run: async (context, { passphrase }) =>
      changePassphrase(context, typeof passphrase === "function" ? await passphrase() : passphrase),
  }),

  /** Copies the database into a new file, consistently, while the node runs. The master key is not in it. */
  backup: operation({
    help: "backup",
    input: { file: text, signal },
    args: ["file"],
    run: (context, { file, signal }) => backUp(context, file, signal),
    cli: {
      usage: "backup <file>",
      examples: ["errandry-backup.db"],
      show: ({ file, bytes }, _screens, wording) => wording.say("backedUp", { file, bytes }),
    },
  }),

  /**
   * Takes in a workspace of the agent-network scripts, all of it or nothing, and sends nothing. Doing it again takes in
   * only what has changed. With `allowUnsigned`, its friends' mail is believed by its From line.
   */
  importWorkspace: operation({
    input: { dir: someText, allowUnsigned: flag("--allow-unsigned", "importAllowUnsigned", yesOrNo) },
    args: ["dir"],
    run: (context, { dir, allowUnsigned }) => importWorkspace(context, dir, { allowUnsigned }),
  }),

  /** Writes the node's identity, friends, ledger and tasks as such a workspace, with no secret: all of it, or nothing. */
  exportWorkspace: operation({
    help: "export",
    input: { dir: someText, signal },
    args: ["dir"],
    run: async (context, { dir, signal }) =>
      (await import("../workspace/export.js")).writeWorkspace(context, dir, signal),
    cli: {
      usage: "export <dir>",
      examples: ["workspace"],
      show: (report, _screens, wording) => wording.say("exported", { ...report }),
    },
  }),
};
