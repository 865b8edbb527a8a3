// What a new schedule is given: its times, and the fields of a run or of a task.

import { z } from "zod";
import { FORMATS, PRIORITIES } from "../../task/task.js";
import { amount, document, flag, optionalText, text, upTo, yesOrNo } from "../fields.js";
import { asField } from "../input.js";
import { ORDER as TASK } from "../tasks/delegate.js";
import { ORDER as RUN } from "../workflows/fields.js";

const { id: _id, files, customer: _customer, budget: _budget, deadline: _deadline, follow: _follow, ...ofTask } = TASK;

/** Without their defaults, so that one which was given for a workflow can be told from one that was left out. */
export const OF_TASK = {
  ...ofTask,
  outputFormat: { ...TASK.outputFormat, ...asField(z.enum(FORMATS).optional()) },
  priority: { ...TASK.priority, ...asField(z.enum(PRIORITIES).optional()) },
};

export const OF_WORKFLOW = {
  /** YAML or JSON text, or a value. It is kept as it is now. */
  workflow: document.http.optional().describe("As a value, or as the text of its file. It is kept as it is now."),
  /** In place of `workflow`: the name of a template, whose text is kept as it is now. */
  template: optionalText.describe("In place of `workflow`: a template's name. Its text is kept as it is now."),
  parameters: RUN.parameters,
  manual: RUN.manual,
  /** What errors call the text. */
  file: RUN.file,
};

export const NEW_SCHEDULE = {
  name: text,
  /** Five fields, or six with seconds first. */
  cron: flag("--cron <expr>", "scheduleCron", upTo(400).optional()),
  /** An IANA time zone, for `cron`. The default is this machine's. */
  tz: flag("--tz <zone>", "scheduleZone", upTo(100).optional()),
  /** In place of `cron`: a duration such as `30m`. */
  every: flag("--every <duration>", "scheduleEvery", upTo(100).optional()),
  /** It takes the place of the schedule with this name, if there is one. */
  replace: flag("--replace", "scheduleReplace", yesOrNo),
  /** It is checked and shown, and not kept. */
  dryRun: flag("--dry-run", "scheduleDry", yesOrNo),
  customer: flag("--customer <customer>", "scheduleCustomer"),
  /** For each run or task, in AgentToken. */
  budget: flag("--budget <amount>", "scheduleBudget", amount.optional()),
  /** A duration such as `2h`, from each start. */
  deadline: flag("--deadline <duration>", "scheduleDeadline", upTo(100).optional()),
  files,
  ...OF_WORKFLOW,
  ...OF_TASK,
};
