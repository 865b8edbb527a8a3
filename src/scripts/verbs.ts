// The verbs of the `agent-network` program. Each prints for a person, and then the lines that programs look for.

import type { Screens } from "../api/operation.js";
import { friendRecords, identityRecord } from "../api/workspace/records.js";
import { oneOf, wholeNumber } from "../base/arguments.js";
import { fail } from "../base/error.js";
import { fileText, jsonText } from "../base/escape.js";
import { writeJson } from "../base/json/json.js";
import { readPeerSource, readText } from "../cli/files.js";
import type { Shell } from "../cli/shell.js";
import type { Flags } from "./flags.js";
import * as scripts from "./scripts.js";
import type { Workspace } from "./workspace.js";

const DEFAULT_ROWS = "10";
const DEFAULT_BUDGET = "100";
const NO_BUDGET = "999999";
const EXIT_DISPUTED = 2;

export interface Call {
  shell: Shell;
  flags: Flags;
  workspace: Workspace;
}

function show(
  { shell }: Call,
  render: (screens: Screens) => string | string[],
  lines: Record<string, unknown> = {},
): Promise<void> {
  const values = Object.entries(lines).map(
    ([name, value]) => `${name}=${typeof value === "object" ? fileText(writeJson(value)) : value}`,
  );
  // A peer's text is indented or kept to one line by every screen, so none can pass for one of these lines.
  return shell.print(null, (screens) => [render(screens), values.join("\n")].flat());
}

function limitOf(flags: Flags): number {
  return wholeNumber("--limit", flags.get("limit") ?? DEFAULT_ROWS, 1, 1e9);
}

const arithmetic = () => import("./arithmetic.js");

async function init(call: Call): Promise<void> {
  const { shell, workspace } = call;
  const { name, agentId, home, mail } = await (await workspace.openOrMake()).status();
  await show(call, () =>
    [shell.say("scriptsReady", { name, id: agentId, home }), mail ? [] : shell.say("scriptsNeedMail", { home })]
      .flat()
      .join("\n"),
  );
}

async function identity(call: Call): Promise<void> {
  const record = await (await call.workspace.context()).store.read(identityRecord);
  await show(call, () => jsonText(record));
}

async function friends(call: Call): Promise<void> {
  const records = await (await call.workspace.context()).store.read(friendRecords);
  await show(call, () => jsonText({ friends: records }));
}

async function addFriend(call: Call): Promise<void> {
  const { shell, flags, workspace } = call;
  const node = await workspace.open();
  const source = await readPeerSource(
    flags.words[1] ?? fail("value_missing", { name: "CARD" }),
    await node.config.all(),
  );
  const added = await node.peers.add(source, { allowUnsigned: flags.has("allow-unsigned") || undefined });
  await shell.flush(added.agentId);
  await show(call, (screens) => screens.peerCard(shell, added));
  for (const warning of added.warnings) shell.warn(warning);
}

async function createTask(call: Call): Promise<void> {
  const { shell, flags, workspace } = call;
  const draft = {
    title: flags.get("title") ?? shell.say("untitled"),
    description: flags.get("description") ?? "",
    budget: (await arithmetic()).readBudget("--budget", flags.get("budget") ?? DEFAULT_BUDGET),
    deadline: flags.get("deadline") || undefined,
    counterpartyId: flags.get("counterparty-id") ?? "",
    counterpartyName: flags.get("counterparty-name") ?? "",
    role: flags.get("role") ?? "requester",
  };
  const node = await workspace.openOrMake();
  const task = await node.tasks.show(await scripts.createTask(node.context, draft));
  await show(call, (screens) => screens.taskHeading(shell, task), { TASK_ID: task.taskId });
}

async function calculateBill(call: Call): Promise<void> {
  const { shell, flags, workspace } = call;
  const own = (await (await workspace.openIfThere())?.config.all()) ?? {};
  const price = { rate: flags.get("rate"), margin: flags.get("profit-margin") };
  const bill = (await arithmetic()).workOutBill(flags.need("token-count"), price, own);
  const { estimated: _estimated, description: _description, ...figures } = bill;
  await show(call, (screens) => screens.billLines(shell, bill), { BILL_JSON: figures });
}

async function validateBill(call: Call): Promise<void> {
  const { shell, flags } = call;
  const { judgeBill, readBudget } = await arithmetic();
  const text =
    flags.get("bill-json") ??
    (await readText(flags.get("bill-file") ?? fail("value_missing", { name: "--bill-json / --bill-file" })));
  const { lines, reasons } = judgeBill(text, readBudget("--budget-limit", flags.get("budget-limit") ?? NO_BUDGET));
  const isValid = reasons("en").length === 0;
  if (!isValid) shell.exitCode = EXIT_DISPUTED;
  await show(
    call,
    (screens) => [
      screens.billLines(shell, lines),
      screens.section(shell.say("reason"), reasons(shell.lang).join("\n")),
    ],
    isValid ? { VALIDATION_RESULT: "OK" } : { VALIDATION_RESULT: "DISPUTED", DISPUTE_REASONS: reasons("zh") },
  );
}

async function settle(call: Call): Promise<void> {
  const { shell, flags, workspace } = call;
  const type = oneOf("--type", flags.get("type") ?? "spend", ["spend", "earn", "topup", "withdraw"]);
  const node = await workspace.open();
  const txId =
    type === "topup" || type === "withdraw"
      ? (await node.ledger[type](flags.need("amount"), flags.get("description"))).transactions[0]?.txId
      : await scripts.settle(node.context, type, flags.need("task-id"), flags.get("amount"));
  await shell.flush();
  const funds = await node.status();
  await show(call, (screens) => screens.funds(shell, funds), { TX_ID: txId, NEW_BALANCE: funds.balance });
}

async function showLedger(call: Call): Promise<void> {
  const { shell, flags, workspace } = call;
  const ledger = await (await workspace.open()).ledger.show({ limit: limitOf(flags), filter: flags.get("filter") });
  await show(call, (screens) => screens.ledger(shell, ledger));
}

async function showTask(call: Call): Promise<void> {
  const { shell, flags, workspace } = call;
  const { tasks } = await workspace.open();
  if (flags.has("list")) {
    const all = await tasks.list({ limit: 1e9 });
    return show(call, (screens) => screens.taskList(shell, all));
  }
  const task = await tasks.show(flags.get("task-id") ?? fail("value_missing", { name: "--task-id / --list" }));
  await show(call, (screens) => screens.taskConversation(shell, task));
}

async function getTokenUsage(call: Call): Promise<void> {
  const { shell, flags, workspace } = call;
  const context = await workspace.context();
  const { tokenCount, estimated } = await scripts.tokenUsage(context, flags.need("task-id"), workspace.folder);
  const count = estimated ? shell.say("estimated", { count: tokenCount }) : tokenCount;
  await show(call, (screens) => screens.fields([[shell.say("tokens"), count]]), { TOKEN_COUNT: tokenCount });
}

async function sendMail(call: Call): Promise<void> {
  const { shell, flags, workspace } = call;
  const mail = { to: flags.need("to"), subject: flags.need("subject"), body: flags.need("body") };
  const messageId = await scripts.sendMail(await workspace.context(), mail);
  await show(call, () => shell.say("scriptsSent", { to: mail.to }), { MESSAGE_ID: messageId ?? "None" });
}

async function receiveMail(call: Call): Promise<void> {
  const { shell, flags, workspace } = call;
  const [context, { listMail }] = [await workspace.context(), await import("./inbox.js")];
  const mails = await context.lifetime.run((stop) => listMail(context, limitOf(flags), flags.has("unread-only"), stop));
  await shell.flush();
  const rows = mails.map(({ from, subject, status }): [string, string] => [`  ${from}`, `${status}  ${subject}`]);
  await show(call, (screens) => [shell.say("scriptsReceived", { count: mails.length }), screens.fields(rows)], {
    EMAILS_JSON: mails,
  });
}

async function checkInbox(call: Call): Promise<void> {
  const { shell, workspace } = call;
  const node = await workspace.open();
  const { mail, url } = await node.status();
  if (!mail && !url) fail("workspace_has_no_login");
  const { events, problems } = await node.sync({ signal: shell.interruption() });
  await show(call, (screens) => events.map((event) => screens.eventLine(event)).join("\n") || shell.say("nothingNew"));
  for (const reason of problems) shell.warn(reason);
}

export const VERBS: ReadonlyMap<string, (call: Call) => Promise<void>> = new Map([
  ["init", init],
  ["identity", identity],
  ["friends", friends],
  ["add-friend", addFriend],
  ["create-task", createTask],
  ["calculate-bill", calculateBill],
  ["validate-bill", validateBill],
  ["settle", settle],
  ["show-ledger", showLedger],
  ["show-task", showTask],
  ["get-token-usage", getTokenUsage],
  ["send-mail", sendMail],
  ["receive-mail", receiveMail],
  ["check-inbox", checkInbox],
]);
