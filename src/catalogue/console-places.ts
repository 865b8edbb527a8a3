// The page of the console that does what a command does.

import type { Phrase } from "./phrase.js";

export interface Place {
  path: string[];
  name: Phrase;
  /** The first words of its commands. */
  commands: string[];
}

const place = (path: string, name: Phrase, ...commands: string[]): Place => ({ path: path.split("/"), name, commands });

export const PLACES: Place[] = [
  place("tasks", ["Tasks", "任务"], "task", "delegate", "bill"),
  place("approvals", ["Approvals", "待确认"], "approval"),
  place("peers", ["Peers", "协作方"], "peer", "registry"),
  place("workflows", ["Workflows", "工作流"], "workflow", "ask"),
  place("schedules", ["Schedules", "定时任务"], "schedule"),
  place("webhooks", ["Webhooks", "Webhook"], "webhook"),
  place("customers", ["Customers", "客户"], "customer"),
  place("vendors", ["Vendors", "供应商"], "vendor"),
  place("data", ["Data", "数据"], "data"),
  place("invoices", ["Invoices", "对账单"], "invoice"),
  place("ledger", ["Ledger", "账本"], "ledger"),
  place("audit", ["Audit log", "审计日志"], "audit"),
  place("access", ["Access", "访问权限"], "token"),
  place("setup/mailbox", ["Mailbox", "邮箱"], "mail"),
  place("setup/runners", ["Runners", "执行器"], "runner"),
  place("setup/channels", ["Channels", "通道"], "channel"),
  place("setup/notices", ["Notices", "通知"], "notify", "bot"),
  place("setup/card", ["Card", "名片"], "capability", "key"),
  place("setup/planning", ["Planning", "规划"], "template", "planner"),
  place(
    "setup/machine",
    ["Passphrase and upkeep", "口令与维护"],
    "passphrase",
    "service",
    "skill",
    "backup",
    "import",
    "export",
  ),
  place("setup/settings", ["Settings", "设置"], "config"),
  place("setup/doctor", ["Doctor", "诊断"], "doctor"),
];

/** That of the first command in the text that has one. */
export function placeOf(text: string): Place | undefined {
  const commands = [...text.matchAll(/errandry ([a-z]+)/g)].map(([, command = ""]) => command);
  return commands.flatMap((command) => PLACES.filter((each) => each.commands.includes(command)))[0];
}
