// task cancel, redo, answer, files and receipt.

import type { Command } from "commander";
import type { TaskScope } from "../../api/tasks/resolve.js";
import { notBlank, wholeNumber } from "../../base/arguments.js";
import { fail } from "../../base/error.js";
import { jsonText } from "../../screen/escape.js";
import type { TaskView } from "../../view/task.js";
import { readText, writeOut } from "../files.js";
import { textOrAsk } from "../input.js";
import { EXIT, type Shell } from "../shell.js";

export async function sendAndShow(shell: Shell, view: TaskView): Promise<void> {
  await shell.flush();
  await shell.print(view, (screens) =>
    screens.paragraphs(screens.taskHeading(shell, view), screens.taskOutcome(shell, view)),
  );
}

async function files(shell: Shell, id: string, { out, ...scope }: TaskScope & { out?: string }): Promise<void> {
  const { tasks } = await shell.node();
  const listed =
    out === undefined
      ? (await tasks.files(id, scope)).map(({ name, bytes }) => ({ name, sizeBytes: bytes.length }))
      : await tasks.saveFiles(id, notBlank("--out", out), scope);
  await shell.print(listed, (screens) =>
    listed.length === 0
      ? shell.say("noFiles")
      : screens.paragraphs(screens.fileList(listed), out === undefined && shell.say("saveFiles", { id })),
  );
}

async function verify(shell: Shell, file: string): Promise<void> {
  const { RECEIPT_LIMITS, verifyReceipt } = await import("../../api/tasks/receipt.js");
  const report = await verifyReceipt(await readText(file, RECEIPT_LIMITS), shell);
  if (!report.ok) shell.exitCode = EXIT.failed;
  await shell.print(report, (screens) => screens.receiptReport(shell, report));
}

async function receipt(
  shell: Shell,
  id: string | undefined,
  flags: TaskScope & { out?: string; verify?: string },
): Promise<void> {
  const { out, verify: file, ...scope } = flags;
  if (file !== undefined) {
    if (id !== undefined || out !== undefined)
      fail("usage", { detail: shell.say("verifyAlone"), command: "errandry task receipt" });
    return verify(shell, file);
  }
  const written = await (await shell.node()).tasks.receipt(notBlank("TASK", id), scope);
  if (out === undefined) await shell.print(written, () => jsonText(written));
  else {
    await writeOut(out, `${jsonText(written)}\n`);
    await shell.print({ file: out }, () => shell.say("receiptWritten", { file: out }));
  }
  const { faults } = await (await import("../../api/tasks/receipt.js")).verifyReceipt(written, shell);
  for (const fault of faults) shell.warn(fault);
}

type SeenFlags = { round?: string; question?: string };

function seenIn({ round, question }: SeenFlags): { round?: number; question?: number } {
  return {
    round: round === undefined ? undefined : wholeNumber("--round", round, 1, 1e6),
    question: question === undefined ? undefined : wholeNumber("--question", question, 1, 1e6),
  };
}

export function addSteeringVerbs(task: Command, shell: Shell): void {
  task
    .command("cancel <task> [reason]")
    .description(shell.help("taskCancel"))
    .option("--round <n>", shell.help("seenRound"))
    .action(async (id: string, reason: string | undefined, flags: SeenFlags) => {
      const cancelled = await (await shell.node()).tasks.cancel(id, { reason, ...seenIn(flags) });
      await sendAndShow(shell, cancelled);
      for (const warning of cancelled.warnings) shell.warn(warning);
    });
  task
    .command("redo <task> [reason]")
    .description(shell.help("taskRedo"))
    .option("--deadline <time>", shell.help("redoDeadline"))
    .option("--round <n>", shell.help("seenRound"))
    .action(async (id: string, reason: string | undefined, flags: SeenFlags & { deadline?: string }) =>
      sendAndShow(
        shell,
        await (await shell.node()).tasks.redo(id, await textOrAsk(shell, reason, "REASON", "askRedo"), {
          deadline: flags.deadline,
          ...seenIn(flags),
        }),
      ),
    );
  task
    .command("answer <task> [text]")
    .description(shell.help("taskAnswer"))
    .option("--round <n>", shell.help("seenRound"))
    .option("--question <n>", shell.help("seenQuestion"))
    .action(async (id: string, text: string | undefined, flags: SeenFlags) =>
      sendAndShow(
        shell,
        await (await shell.node()).tasks.answer(id, await textOrAsk(shell, text, "TEXT", "askAnswer"), seenIn(flags)),
      ),
    );
  const scoped = (usage: string, description: Parameters<Shell["help"]>[0]): Command =>
    task
      .command(usage)
      .description(shell.help(description))
      .option("--peer <peer>", shell.help("taskPeer"))
      .option("--role <role>", shell.help("taskRole"));
  scoped("files <task>", "taskFiles")
    .option("--out <dir>", shell.help("filesOut"))
    .action((id: string, flags: TaskScope) => files(shell, id, flags));
  scoped("receipt [task]", "taskReceipt")
    .option("--out <file>", shell.help("auditOut"))
    .option("--verify <file>", shell.help("receiptVerify"))
    .action((id: string | undefined, flags: TaskScope) => receipt(shell, id, flags));
}
