import type { Command } from "commander";
import type { Shell } from "../shell.js";

export function addApprovalCommands(program: Command, shell: Shell): void {
  const approval = program.command("approval").description(shell.help("approval"));
  approval
    .command("list")
    .description(shell.help("approvalList"))
    .option("--all", shell.help("approvalAll"))
    .option("--limit <count>", shell.help("limit"))
    .action(async ({ all, limit }: { all?: boolean; limit?: string }) => {
      const approvals = await (await shell.node()).approvals.list({ all, limit: shell.limit(limit) });
      await shell.print(approvals, (screens) => screens.approvalList(shell, approvals));
    });
  for (const [verb, description] of [
    ["approve", "approvalApprove"],
    ["deny", "approvalDeny"],
  ] as const) {
    approval
      .command(`${verb} <id>`)
      .description(shell.help(description))
      .action(async (id: string) => {
        const decided = await (await shell.node()).approvals[verb](id);
        await shell.flush();
        await shell.print(decided, (screens) => screens.approvalLine(shell, decided));
      });
  }
}
