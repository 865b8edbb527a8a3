import { flag, yesOrNo } from "../../api/fields.js";
import { OPERATIONS } from "../../api/operations.js";
import { verifyAuditExport } from "../../api/records/audit.js";
import { notBlank } from "../../base/arguments.js";
import { fail } from "../../base/error.js";
import { DEFAULT_JSON_LIMITS, writeJson } from "../../base/json/json.js";
import { command, type Declared } from "../command.js";
import { readText, writeExport, writeOut } from "../files.js";
import { EXIT } from "../shell.js";

/** It is read whole, and a string holds little more. */
const EXPORT_LIMITS = { ...DEFAULT_JSON_LIMITS, maxMessageBytes: 500_000_000 };

export const recordsCommands: Declared[] = [
  command(
    {
      usage: "ledger show",
      help: "ledgerShow",
      fields: {
        ...OPERATIONS["ledger.show"].input,
        csv: flag("--csv", "ledgerCsv", yesOrNo),
        out: flag("--out <file>", "ledgerOut"),
      },
      examples: ["", "--csv --out ledger.csv"],
    },
    async (shell, { csv, out, ...scope }) => {
      const node = await shell.node();
      if (csv || out !== undefined) return writeExport(shell, await node.call("ledger.pieces", scope), out);
      const ledger = await node.ledger.show({ limit: shell.usualLimit, ...scope });
      await shell.print(ledger, (screens) => screens.ledger(shell, ledger));
    },
  ),
  command(
    {
      usage: "audit export",
      help: "auditExport",
      fields: { ...OPERATIONS["audit.pieces"].input, out: flag("--out <file>", "auditOut") },
      examples: ["--out audit.csv"],
    },
    async (shell, { out, format = /\.csv$/i.test(out ?? "") ? "csv" : "jsonl", ...scope }) =>
      writeExport(shell, await (await shell.node()).call("audit.pieces", { ...scope, format }), out),
  ),
  command(
    {
      usage: "audit verify [file]",
      help: "auditVerify",
      fields: {
        ...OPERATIONS["audit.verify"].input,
        fingerprint: flag("--fingerprint <fingerprint>", "auditFingerprint"),
      },
      examples: ["", "audit.jsonl --fingerprint 1a2b-3c4d-…"],
    },
    async (shell, { file, head, fingerprint }) => {
      if ((file === undefined ? fingerprint : head) !== undefined)
        fail("usage", { detail: shell.say("verifyWhich"), command: "errandry audit verify" });
      const report =
        file === undefined
          ? await (await shell.node()).audit.verify({ head })
          : await verifyAuditExport(await readText(file, EXPORT_LIMITS), { fingerprint, lang: shell.lang });
      if (!report.ok) shell.exitCode = EXIT.failed;
      await shell.print(report, (screens) => screens.auditReport(shell, report));
      if ("warning" in report && report.warning) shell.warn(report.warning);
    },
  ),
  command(
    {
      usage: "customer export <customer>",
      help: "customerExport",
      fields: { out: flag("--out <file>", "auditOut") },
      examples: ["acme --out acme.jsonl"],
    },
    async (shell, { customer, out }) => writeExport(shell, await (await shell.node()).customers.export(customer), out),
  ),
  command(
    {
      usage: "message show <id>",
      help: "messageShow",
      fields: { out: flag("--out <file>", "messageOut") },
      examples: ["5e8f --out mended.txt"],
    },
    async (shell, { id, out }) => {
      const message = await (await shell.node()).messages.show(id);
      if (out === undefined) return shell.print(message, (screens) => screens.fullMessage(shell, message));
      await writeOut(shell, out, `${typeof message.body === "string" ? message.body : writeJson(message.body, 2)}\n`);
    },
  ),
  command(
    {
      usage: "restore <file>",
      help: "restore",
      fields: { keyFile: flag("--key <file>", "restoreKey"), head: flag("--head <hash>", "auditHead") },
      examples: ["errandry-backup.db --key master.key"],
    },
    async (shell, { file, ...given }) => {
      const options = { ...given, home: shell.home, lang: shell.lang, signal: shell.interruption() };
      const report = await (await import("../../api/upkeep/restore.js")).restoreNode(file, options);
      const { warnings, upTo, ...figures } = report;
      await shell.print(report, (screens) => shell.say("restored", { ...figures, time: screens.localTime(upTo) }));
      shell.warn(...warnings);
    },
  ),
  command({ usage: "database move", help: "databaseMove" }, async (shell) => {
    const report = await (await import("../../api/upkeep/move.js")).moveToPostgres({ home: shell.home });
    const rows = Object.values(report.rows).reduce((sum, count) => sum + count, 0);
    await shell.print(report, () => shell.say("moved", { rows, head: report.head }));
  }),
  command(
    {
      usage: "import <dir>",
      help: "import",
      fields: OPERATIONS.importWorkspace.input,
      examples: ["workspace --allow-unsigned"],
    },
    async (shell, { dir, ...options }) => {
      const report = await (await shell.nodeFor(notBlank("DIR", dir))).importWorkspace(dir, options);
      const { warnings, ...figures } = report;
      await shell.print(report, () => shell.say("imported", figures));
      shell.warn(...warnings);
    },
  ),
];
