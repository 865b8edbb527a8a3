// What each kind of runner asks for, and the request that is made of it.

import { type ReactNode, useState } from "react";
import type { ChosenRunner, ModelConfig, Preset } from "../../src/settings/types.js";
import type { RunnerView } from "../../src/view/shapes/index.js";
import { send } from "../lib/api.js";
import { usePeers } from "../lib/session.js";
import { say } from "../lib/words.js";
import type { Filled } from "../parts/filled.js";
import { type Choice, Field } from "../parts/forms.js";
import { linesOf, More, NeedsProof, trimmed } from "./parts.js";

export const AGENTS = { openclaw: "OpenClaw", "claude-code": "Claude Code", codex: "Codex", gemini: "Gemini CLI" };

export type Agent = keyof typeof AGENTS;
export type ProgramRunner = Extract<ChosenRunner, { program: string }>;

export function agentOf(runner: ChosenRunner): Agent | undefined {
  return runner.kind === "openclaw" ? "openclaw" : runner.kind === "command" ? runner.preset : undefined;
}

export function NoSandbox({ now }: { now?: { sandbox?: false } }): ReactNode {
  return (
    <Field
      label={say("noSandbox")}
      hint={say("noSandboxHint")}
      name="noSandbox"
      type="checkbox"
      defaultChecked={now?.sandbox === false}
    />
  );
}

function ModelKey(): ReactNode {
  return <Field label={say("apiKey")} hint={say("apiKeyHint")} name="apiKey" type="password" />;
}

export function AllowHttp({ now }: { now?: { allowHttp?: string } }): ReactNode {
  return <Field label={say("allowHttp")} hint={say("allowHttpHint")} name="allowHttp" defaultValue={now?.allowHttp} />;
}

export function Endpoint({ now }: { now?: ModelConfig }): ReactNode {
  return (
    <>
      <div className="pair">
        <Field label={say("baseUrl")} hint={say("baseUrlHint")} name="baseUrl" defaultValue={now?.baseUrl} required />
        <Field label={say("modelName")} name="model" defaultValue={now?.model} required />
      </div>
      <ModelKey />
    </>
  );
}

export function ModelOptions({ now }: { now?: ModelConfig }): ReactNode {
  return (
    <More>
      <Field label={say("modelInstructions")} name="instructions" rows={3} defaultValue={now?.instructions} />
      <Field label={say("maxOutput")} name="maxOutputTokens" inputMode="numeric" defaultValue={now?.maxOutputTokens} />
      <Field label={say("noPictures")} name="noPictures" type="checkbox" defaultChecked={now?.pictures === false} />
      <AllowHttp now={now} />
      <NoSandbox now={now} />
    </More>
  );
}

/** A preset's model is kept as its last two arguments. */
function splitModel(now: ProgramRunner | undefined): { args: string[]; model?: string } {
  if (!now || now.kind === "openclaw") return { args: now?.args ?? [], model: now?.model };
  const hasModel = now.preset && now.args.at(-2) === "--model";
  return hasModel ? { args: now.args.slice(0, -2), model: now.args.at(-1) } : { args: now.args };
}

/** `found` is an agent that is on the PATH, and needs no more said. */
export function ProgramFields({ found, now }: { found?: Agent; now?: ProgramRunner }): ReactNode {
  const [agent, setAgent] = useState<string>(found ?? (now && agentOf(now)) ?? "");
  const { args, model } = splitModel(now);
  const list = (name: "env" | "read" | "write"): ReactNode => (
    <Field
      label={say(`program_${name}`)}
      hint={say("eachOnALine")}
      name={name}
      rows={2}
      defaultValue={now?.[name]?.join("\n")}
    />
  );
  const command = (
    <>
      <Field
        label={say("program")}
        hint={say("programHint")}
        name="program"
        defaultValue={now?.program}
        required={!agent}
      />
      <Field label={say("programArgs")} hint={say("eachOnALine")} name="args" rows={2} defaultValue={args.join("\n")} />
    </>
  );
  return (
    <>
      <NeedsProof />
      {found ? (
        <input type="hidden" name="agent" value={found} />
      ) : (
        <Field
          label={say("programKind")}
          name="agent"
          defaultValue={agent}
          choices={[["", say("ownProgram")], ...Object.entries(AGENTS)]}
          onPick={setAgent}
        />
      )}
      {!found && command}
      <More>
        {found && command}
        {agent && <Field label={say("modelName")} hint={say("agentModelHint")} name="model" defaultValue={model} />}
        {agent === "openclaw" && (
          <Field
            label={say("openclawConfig")}
            name="configFile"
            defaultValue={now?.kind === "openclaw" ? now.configFile : ""}
          />
        )}
        <Field label={say("meterUrl")} hint={say("meterUrlHint")} name="meter" defaultValue={now?.meter} />
        <ModelKey />
        <AllowHttp now={now} />
        {list("env")}
        {list("read")}
        {list("write")}
        <Field label={say("keepNetwork")} name="network" type="checkbox" defaultChecked={now?.network} />
        <NoSandbox now={now} />
      </More>
    </>
  );
}

export function ForwardFields({ to }: { to?: string }): ReactNode {
  const choices = usePeers().map(({ agentId, name }): Choice => [`@${agentId}`, name]);
  if (choices.length === 0) return <p className="note">{say("nobodyToForwardTo")}</p>;
  return <Field label={say("forwardTo")} name="to" choices={choices} defaultValue={to && `@${to}`} required />;
}

export function saveRunner(kind: "manual" | "model" | "forward" | "command", form: Filled): Promise<RunnerView> {
  const common = {
    capability: form.text("capability"),
    sandbox: form.flag("noSandbox") ? false : undefined,
    model: trimmed(form, "model"),
    apiKey: trimmed(form, "apiKey"),
    allowHttp: trimmed(form, "allowHttp"),
  };
  if (kind !== "command") {
    const model = {
      baseUrl: trimmed(form, "baseUrl"),
      instructions: form.text("instructions"),
      maxOutputTokens: trimmed(form, "maxOutputTokens"),
      pictures: form.flag("noPictures") ? false : undefined,
    };
    return send("PUT /runner", {}, { ...common, ...model, kind, to: form.text("to") }) as Promise<RunnerView>;
  }
  const agent = form.text("agent") as Preset | "openclaw" | undefined;
  const program = {
    ...(agent === "openclaw" ? { kind: agent } : { kind, preset: agent }),
    program: trimmed(form, "program"),
    args: linesOf(form, "args"),
    configFile: trimmed(form, "configFile"),
    meter: trimmed(form, "meter"),
    env: linesOf(form, "env"),
    read: linesOf(form, "read"),
    write: linesOf(form, "write"),
    network: form.flag("network"),
  };
  return send("PUT /machine/runner", {}, { ...common, ...program });
}
