// The ways to add peers that need no invite: a whole registry, and a caller that has no card.

import type { ReactNode } from "react";
import { send } from "../lib/api.js";
import { linkTo } from "../lib/location.js";
import { say } from "../lib/words.js";
import { Warnings } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, type Choice, CustomerField, Field } from "../parts/forms.js";

const DIALECTS: Choice[] = [
  ["a2a", "A2A"],
  ["bossagents", "BossAgents"],
  ["agent-network", "agent-network"],
];

async function load(form: Filled): Promise<ReactNode> {
  const added = await send(
    "POST /registry",
    {},
    {
      source: await form.fileText("file"),
      customer: form.text("customer"),
      allowUnsigned: form.flag("unsigned") || undefined,
    },
  );
  return (
    <>
      <p>{say("agentsLoaded", { count: added.length })}</p>
      <Warnings of={added.flatMap(({ warnings }) => warnings)} />
    </>
  );
}

export function LoadRegistry(): ReactNode {
  return (
    <Action label={say("loadRegistry")} verb={say("load")} act={load}>
      <Field label={say("registryFile")} hint={say("registryHint")} name="file" type="file" required />
      <CustomerField />
      <Field label={say("allowUnsigned")} hint={say("allowUnsignedHint")} name="unsigned" type="checkbox" />
    </Action>
  );
}

async function addCaller(form: Filled): Promise<ReactNode> {
  const origins = form.lines("origins");
  const { agentId, name, warnings } = await send(
    "POST /callers",
    {},
    {
      id: form.text("callerId")?.trim(),
      dialect: form.text("dialect"),
      name: form.text("name"),
      address: form.text("address")?.trim(),
      origins: origins.length > 0 ? origins : undefined,
      allowUnsigned: form.flag("unsigned") || undefined,
    },
  );
  return (
    <>
      <Warnings of={warnings} />
      <a href={linkTo(["peers", agentId])}>{say("openCaller", { peer: name })}</a>
    </>
  );
}

export function AddCaller(): ReactNode {
  return (
    <Action label={say("addCaller")} verb={say("add")} act={addCaller}>
      <p>{say("callerHint")}</p>
      <div className="pair">
        <Field label={say("callerId")} name="callerId" required />
        <Field label={say("dialect")} name="dialect" choices={DIALECTS} />
        <Field label={say("name")} name="name" />
        <Field label={say("email")} name="address" inputMode="email" />
      </div>
      <Field label={say("callbackOrigins")} hint={say("callbackOriginsHint")} name="origins" rows={2} />
      <Field label={say("allowUnsigned")} hint={say("allowUnsignedHint")} name="unsigned" type="checkbox" />
    </Action>
  );
}
