// What the admin API does on the node's machine: whatever names a program or a path, and the passphrase that guards it.
// Each takes the proof of `remote/proof.ts`. The library and the command line have operations of their own for these.

import { homedir } from "node:os";
import { join } from "node:path";
import { explain, fail } from "../../base/error.js";
import { withHome } from "../../base/paths.js";
import type { Context } from "../../runtime/context.js";
import { servedAt } from "../../settings/queries.js";
import type { MachineView, NoticesView, PeerView, RunnerView } from "../../view/shapes/index.js";
import { optionalText, signal, someText, text, texts, whole, yesOrNo } from "../fields.js";
import type { Field } from "../input.js";
import { operation, perform } from "../operation.js";
import { changePassphrase } from "../owner.js";
import { registerOperations } from "../peers/register.js";
import { proofFor } from "../remote/proof.js";
import { backUp } from "../upkeep/backup.js";
import { importWorkspace } from "../workspace/import.js";
import { noticeOperations } from "./notices.js";
import { PRESET_PROGRAMS, RUNNER, runnerOperations } from "./runners.js";
import { setupOperations } from "./setup.js";

const onMachine = (act: string) => ({ internal: true, effect: "idempotent", onMachine: act }) as const;

/** The fields with all that the library may give them. */
function unrestricted<Each extends Record<string, Field>>(fields: Each) {
  const all = Object.entries(fields).map(([name, field]) => [name, { ...field, http: field.schema }]);
  return Object.fromEntries(all) as { [Name in keyof Each]: Field<Each[Name]["schema"], Each[Name]["schema"]> };
}

/** No shell has expanded a `~` in it. */
const path = someText.describe("A path on the node's machine. ~ is its user's home.");
const expanded = (given: string | undefined): string | undefined => given && withHome(given);

async function viewMachine(context: Context): Promise<MachineView> {
  const { serviceOf } = await import("./service/service.js");
  return { proof: await proofFor(context), service: serviceOf(context.home) };
}

const { password: _password, tokenCommand: _command, ...MAILBOX } = setupOperations.setMail.input;

export const machineOperations = {
  "machine.show": operation({
    internal: true,
    run: viewMachine,
    output: ({ machine }) => machine,
    http: {
      route: "GET /machine",
      id: "showMachine",
      summary: "What lets this caller act on the node's machine, and how the node is kept there.",
    },
  }),

  "machine.findRunners": operation({
    ...onMachine("runner find"),
    async run({ lifetime }) {
      const { findAgents, findOllama } = await import("../../runner/find.js");
      return {
        ollama: await lifetime.run(findOllama),
        agents: findAgents({ openclaw: "openclaw", ...PRESET_PROGRAMS }),
      };
    },
    output: ({ foundRunners }) => foundRunners,
    http: {
      route: "POST /machine/runners/find",
      id: "findRunners",
      summary: "Look for Ollama, and for agents that can do tasks.",
    },
  }),

  "machine.setRunner": operation({
    ...onMachine("runner set"),
    input: unrestricted(RUNNER),
    run: (context, { program, args, configFile, ...rest }) =>
      perform(context, runnerOperations.setRunner, {
        ...rest,
        program: expanded(program),
        args: args?.map(expanded),
        configFile: expanded(configFile),
      }) as Promise<RunnerView>,
    output: ({ runner }) => runner,
    http: { route: "PUT /machine/runner", id: "setProgramRunner", summary: "Have a program do incoming tasks." },
  }),

  "machine.setTools": operation({
    ...onMachine("peer set"),
    input: { peer: text, tools: text.array() },
    run: (context, given) => perform(context, registerOperations["peers.set"], given) as Promise<PeerView>,
    output: ({ peer }) => peer,
    http: {
      route: "PUT /machine/tools/{peer}",
      id: "setPeerTools",
      summary: "Name the tools that OpenClaw may use on a peer's tasks.",
    },
  }),

  "machine.setMail": operation({
    ...onMachine("mail set"),
    input: { ...MAILBOX, tokenCommand: someText.describe("A command line that prints a fresh access token.") },
    run: (context, given) => perform(context, setupOperations.setMail, given) as Promise<{ address: string }>,
    output: ({ mailbox }) => mailbox,
    http: { route: "PUT /machine/mail", id: "setOauthMail", summary: "Log in to a mailbox by OAuth2, and save it." },
  }),

  "machine.setNotices": operation({
    ...onMachine("notify set"),
    input: { openclaw: text.describe("`agent`, or a chat as CHANNEL:TARGET. Empty switches it off.") },
    run: (context, given) => perform(context, noticeOperations["notices.set"], given) as Promise<NoticesView>,
    output: ({ notices }) => notices,
    http: { route: "PATCH /machine/notices", id: "setOpenclawNotices", summary: "Send notices through OpenClaw." },
  }),

  "machine.setPassphrase": operation({
    ...onMachine("passphrase"),
    input: { passphrase: text.nullable().describe("The new one. Null removes it.") },
    async run(context, { passphrase }) {
      await changePassphrase(context, passphrase);
      return { hasPassphrase: passphrase !== null };
    },
    output: ({ passphraseState }) => passphraseState,
    http: { route: "PUT /machine/passphrase", id: "setPassphrase", summary: "Set or remove the owner's passphrase." },
  }),

  "machine.backup": operation({
    ...onMachine("backup"),
    help: "backup",
    input: { file: path, signal },
    run: (context, { file, signal }) => backUp(context, withHome(file), signal),
    output: ({ backup }) => backup,
    http: { route: "POST /machine/backup", id: "backUp" },
  }),

  "machine.importWorkspace": operation({
    ...onMachine("import"),
    input: { dir: path, allowUnsigned: yesOrNo.describe("Believes its friends' mail by the From line.") },
    run: (context, { dir, allowUnsigned }) => importWorkspace(context, withHome(dir), { allowUnsigned }),
    output: ({ importedWorkspace }) => importedWorkspace,
    http: {
      route: "POST /machine/workspace/import",
      id: "importWorkspace",
      summary: "Take in a workspace of the agent-network scripts.",
    },
  }),

  "machine.exportWorkspace": operation({
    ...onMachine("export"),
    input: { dir: path, signal },
    run: async (context, { dir, signal }) =>
      (await import("../workspace/export.js")).writeWorkspace(context, withHome(dir), signal),
    output: ({ exportedWorkspace }) => exportedWorkspace,
    http: {
      route: "POST /machine/workspace/export",
      id: "exportWorkspace",
      summary: "Write the node out as a workspace of the agent-network scripts.",
    },
  }),

  "machine.installSkill": operation({
    ...onMachine("skill install"),
    help: "skillInstall",
    input: { dir: path.optional() },
    async run({ home, lang }, { dir }) {
      const { installSkill } = await import("./skill/install.js");
      const { warnings, ...done } = await installSkill(dir, home === join(homedir(), ".errandry") ? null : home);
      return { ...done, warnings: warnings.map((each) => explain(each, lang)) };
    },
    output: ({ installedSkill }) => installedSkill,
    http: { route: "POST /machine/skill", id: "installSkill" },
  }),

  "machine.findSkills": operation({
    ...onMachine("skill import"),
    input: { dir: path.optional() },
    run: async (_context, { dir }) =>
      (await import("./skill/installed.js")).installedSkills(dir === undefined ? dir : [withHome(dir)]),
    output: ({ agentSkills }) => agentSkills,
    http: {
      route: "POST /machine/skills/find",
      id: "findSkills",
      summary: "List the skills that the owner's agent has.",
    },
  }),

  /** On this process's port, the service fails and starts again until this process has ended, and then takes its place. */
  "machine.installService": operation({
    ...onMachine("service install"),
    help: "serviceInstall",
    input: {
      host: optionalText.describe("The address to bind. The default is 127.0.0.1."),
      port: whole(1, 65_535).optional().describe("The default is the one that the node is served on."),
      env: texts.describe("The names of variables to copy into the service."),
    },
    async run(context, { host, port, env }) {
      const { installService, planService, serviceOf } = await import("./service/service.js");
      // Replacing it begins with stopping it, and it may be this process.
      if (serviceOf(context.home)?.installed) fail("service_installed");
      const served = await context.store.read(servedAt.read);
      const wanted = port?.toString() ?? (served ? new URL(served).port || "80" : undefined);
      await installService(await planService(context, { host, port: wanted, env }));
      return viewMachine(context);
    },
    output: ({ machine }) => machine,
    http: { route: "POST /machine/service", id: "installService" },
  }),

  "machine.removeService": operation({
    ...onMachine("service uninstall"),
    async run(context) {
      await (await import("./service/service.js")).uninstallService(context.home, true);
      return viewMachine(context);
    },
    output: ({ machine }) => machine,
    http: {
      route: "DELETE /machine/service",
      id: "removeService",
      summary: "Remove the service. It runs on, and does not start at the next login.",
    },
  }),
};
