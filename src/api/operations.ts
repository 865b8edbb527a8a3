// The table of operations. The library, the admin API, the console's client, the plain commands and the plain MCP tools
// are derived from it. An operation's name is its place in the library: `tasks.cancel` is `node.tasks.cancel`.

import { botOperations } from "./bots/bots.js";
import { accountOperations } from "./customers/accounts.js";
import { customerOperations } from "./customers/customers.js";
import { dataOperations } from "./customers/data.js";
import { invoiceOperations } from "./customers/invoices.js";
import type { Operation } from "./operation.js";
import { cardOperations } from "./peers/card.js";
import { peerOperations } from "./peers/peers.js";
import { registerOperations } from "./peers/register.js";
import { statementOperations } from "./peers/statements.js";
import { auditOperations } from "./records/audit.js";
import { ledgerOperations } from "./records/ledger.js";
import { messageOperations } from "./records/messages.js";
import { scheduleOperations } from "./schedules/schedules.js";
import { channelOperations } from "./setup/channels.js";
import { configOperations } from "./setup/config.js";
import { machineOperations } from "./setup/machine.js";
import { noticeOperations } from "./setup/notices.js";
import { runnerOperations } from "./setup/runners.js";
import { runningOperations } from "./setup/running.js";
import { setupOperations } from "./setup/setup.js";
import { tokenOperations } from "./setup/tokens.js";
import { approvalOperations } from "./tasks/approvals.js";
import { billOperations } from "./tasks/bills.js";
import { providerOperations } from "./tasks/provider.js";
import { requesterOperations } from "./tasks/requester.js";
import { taskOperations } from "./tasks/tasks.js";
import { portalOperations } from "./vendors/portal.js";
import { vendorOperations } from "./vendors/vendors.js";
import { webhookOperations } from "./webhooks/webhooks.js";
import { planningOperations } from "./workflows/planning.js";
import { reportOperations } from "./workflows/report.js";
import { steeringOperations } from "./workflows/steering.js";
import { workflowOperations } from "./workflows/workflows.js";

export const OPERATIONS = {
  ...setupOperations,
  ...configOperations,
  ...channelOperations,
  ...runnerOperations,
  ...machineOperations,
  ...cardOperations,
  ...registerOperations,
  ...peerOperations,
  ...statementOperations,
  ...customerOperations,
  ...accountOperations,
  ...vendorOperations,
  ...portalOperations,
  ...invoiceOperations,
  ...dataOperations,
  ...taskOperations,
  ...requesterOperations,
  ...providerOperations,
  ...workflowOperations,
  ...reportOperations,
  ...steeringOperations,
  ...planningOperations,
  ...scheduleOperations,
  ...webhookOperations,
  ...approvalOperations,
  ...billOperations,
  ...ledgerOperations,
  ...noticeOperations,
  ...botOperations,
  ...auditOperations,
  ...messageOperations,
  ...runningOperations,
  ...tokenOperations,
} satisfies Record<string, Operation>;

export type Name = keyof typeof OPERATIONS;
export type TypesOf<Each extends Name> = NonNullable<(typeof OPERATIONS)[Each]["types"]>;

/** The admin API by its routes, for the console's client. `address` is what goes into the path and the query. */
export type AdminApi = {
  [Each in Name as TypesOf<Each>["route"]]: {
    address: Pick<TypesOf<Each>["request"], Extract<keyof TypesOf<Each>["request"], TypesOf<Each>["inAddress"]>>;
    body: Omit<TypesOf<Each>["request"], TypesOf<Each>["inAddress"]>;
    answer: TypesOf<Each>["answer"];
  };
};
