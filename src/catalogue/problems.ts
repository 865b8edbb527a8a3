import { a2aProblems } from "./problems/a2a.js";
import { accountProblems } from "./problems/accounts.js";
import { adminProblems } from "./problems/admin.js";
import { agentProblems } from "./problems/agents.js";
import { botProblems } from "./problems/bots.js";
import { dataProblems } from "./problems/data.js";
import { dealingProblems } from "./problems/dealings.js";
import { fileProblems } from "./problems/files.js";
import { friendProblems } from "./problems/friends.js";
import { guestProblems } from "./problems/guests.js";
import { healthProblems } from "./problems/health.js";
import { inputProblems } from "./problems/input.js";
import { mailProblems } from "./problems/mail.js";
import { modelProblems } from "./problems/models.js";
import { networkProblems } from "./problems/network.js";
import { nodeProblems } from "./problems/node.js";
import { providerProblems } from "./problems/providers.js";
import { recordProblems } from "./problems/records.js";
import { relayProblems } from "./problems/relays.js";
import { sandboxProblems } from "./problems/sandbox.js";
import { scheduleProblems } from "./problems/schedules.js";
import { setupProblems } from "./problems/setup.js";
import { subtaskProblems } from "./problems/subtasks.js";
import { vendorProblems } from "./problems/vendors.js";
import { webhookProblems } from "./problems/webhooks.js";
import { wireProblems } from "./problems/wire.js";
import { workProblems } from "./problems/work.js";
import { workflowProblems } from "./problems/workflows.js";
import { workspaceProblems } from "./problems/workspace.js";

/** All that can go wrong, by its code: what happened, and what to do about it. */
export const problems = {
  ...inputProblems,
  ...setupProblems,
  ...botProblems,
  ...nodeProblems,
  ...healthProblems,
  ...workProblems,
  ...wireProblems,
  ...mailProblems,
  ...providerProblems,
  ...guestProblems,
  ...dataProblems,
  ...friendProblems,
  ...fileProblems,
  ...workspaceProblems,
  ...agentProblems,
  ...sandboxProblems,
  ...workflowProblems,
  ...webhookProblems,
  ...scheduleProblems,
  ...adminProblems,
  ...a2aProblems,
  ...relayProblems,
  ...networkProblems,
  ...modelProblems,
  ...subtaskProblems,
  ...accountProblems,
  ...vendorProblems,
  ...recordProblems,
  ...dealingProblems,
} as const;
