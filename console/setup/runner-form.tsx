// Choosing what does the work, from what this machine has, and trying it.

import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import type { ChosenRunner } from "../../src/settings/types.js";
import type { FoundRunners, RunnerView } from "../../src/view/shapes/index.js";
import { send } from "../lib/api.js";
import { say } from "../lib/words.js";
import { Facts, Notice, Warnings } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { type Choice, DraftScope, Field } from "../parts/forms.js";
import { LiveCheck } from "./doctor.js";
import { Done, More, PageForm, useProof } from "./parts.js";
import {
  AGENTS,
  agentOf,
  Endpoint,
  ForwardFields,
  ModelOptions,
  NoSandbox,
  ProgramFields,
  saveRunner,
} from "./runner-fields.js";

export function runnerName(runner: ChosenRunner): string {
  const agent = agentOf(runner);
  if (agent) return AGENTS[agent];
  if ("program" in runner) return [runner.program, ...runner.args].join(" ");
  if (runner.kind === "forward") return say("forwardsTo", { peer: runner.peerName });
  return runner.kind === "model" ? runner.model : say("runner_manual");
}

interface Option {
  id: string;
  title: string;
  note: string;
  kind: Parameters<typeof saveRunner>[0];
  fields: ReactNode;
}

function foundOptions({ ollama, agents }: FoundRunners, now: ChosenRunner): Option[] {
  const model = now.kind === "model" && now.baseUrl === ollama?.baseUrl ? now : undefined;
  const options = agents.map(
    ({ name, program }): Option => ({
      id: name,
      title: AGENTS[name],
      note: say("foundAt", { place: program }),
      kind: "command",
      fields: <ProgramFields found={name} now={"program" in now && agentOf(now) === name ? now : undefined} />,
    }),
  );
  if (!ollama?.models.length) return options;
  const fields = (
    <>
      <input type="hidden" name="baseUrl" value={ollama.baseUrl} />
      <Field
        label={say("modelName")}
        name="model"
        defaultValue={model?.model}
        choices={ollama.models.map((name): Choice => [name, name])}
      />
      <ModelOptions now={model} />
    </>
  );
  const note = say("foundAt", { place: new URL(ollama.baseUrl).host });
  return [{ id: "ollama", title: "Ollama", note, kind: "model", fields }, ...options];
}

function usualOptions(now: ChosenRunner): Option[] {
  const model = now.kind === "model" ? now : undefined;
  const fields = {
    model: (
      <>
        <Endpoint now={model} />
        <ModelOptions now={model} />
      </>
    ),
    command: <ProgramFields now={"program" in now ? now : undefined} />,
    forward: <ForwardFields to={now.kind === "forward" ? now.peerId : undefined} />,
    manual: (
      <More>
        <NoSandbox now={now.kind === "manual" ? now : undefined} />
      </More>
    ),
  };
  return (["model", "command", "forward", "manual"] as const).map((kind) => ({
    ...{ id: kind, kind, fields: fields[kind] },
    title: say(`runner_${kind}`),
    note: say(`runner_${kind}_hint`),
  }));
}

function Saved({ runner }: { runner: RunnerView }): ReactNode {
  const { reach, kind, metered, warnings } = runner;
  return (
    <>
      <Done
        message={say("runnerSaved", { name: runnerName(runner) })}
        remedy={metered ? say("meterIsOn") : undefined}
      />
      {"program" in runner && !reach && <Notice of={{ message: say("noSandboxHint") }} tone="warn" />}
      {reach && (
        <Facts
          of={[
            [say("reachReads"), [say("theSystem"), ...reach.read].join("\n")],
            [say("reachWrites"), [say("itsTaskFolder"), ...reach.write].join("\n")],
            [say("reachNetwork"), say(`network_${reach.network}`)],
          ]}
        />
      )}
      <Warnings of={warnings} />
      {kind !== "manual" && kind !== "forward" && <LiveCheck only="runners" tryRunner />}
    </>
  );
}

/** `now` is the runner that it replaces. For a capability that has none of its own, that is the general one. */
export function RunnerForm({ now, capability }: { now: ChosenRunner; capability?: string }): ReactNode {
  const proof = useProof();
  const {
    mutate: look,
    data: found,
    error,
    isPending,
  } = useMutation({ mutationFn: () => send("POST /machine/runners/find", {}) });
  // Looking would ask for a passphrase, which must not come unbidden.
  useEffect(() => {
    if (proof === "link") look();
  }, [proof, look]);
  const [picked, setPicked] = useState<string | null>(null);
  const here = found ? foundOptions(found, now) : [];
  const options = [...here, ...usualOptions(now)];
  const present = { manual: null, openclaw: "command", command: "command", model: "model", forward: "forward" }[
    now.kind
  ];
  const chosen = options.find(({ id }) => id === (picked ?? present ?? here[0]?.id ?? "model")) ?? options[0];
  const save = async (form: Filled): Promise<ReactNode> => {
    // What is saved becomes `now`, which must not move the choice.
    setPicked(chosen?.id ?? null);
    return <Saved runner={await saveRunner(chosen?.kind ?? "manual", form)} />;
  };
  const isTried = chosen?.kind === "model" || chosen?.kind === "command";
  return (
    <PageForm verb={say(isTried ? "saveAndTry" : "save")} act={save}>
      {proof && (
        <div className="row">
          <button type="button" aria-busy={isPending} onClick={() => look()}>
            {say(found ? "lookAgain" : "lookForRunners")}
          </button>
          <small role="status">
            {found &&
              say(
                found.ollama?.models.length === 0 ? "ollamaEmpty" : here.length > 0 ? "runnersFound" : "noRunnersFound",
              )}
          </small>
        </div>
      )}
      <Notice of={error} />
      <div className="options" role="radiogroup" aria-label={say("guide_runner")}>
        {options.map(({ id, title, note }) => (
          <label key={id}>
            <input type="radio" name="option" checked={id === chosen?.id} onChange={() => setPicked(id)} />
            <span>
              <b>{title}</b> <small>{note}</small>
            </span>
          </label>
        ))}
      </div>
      {capability && <input type="hidden" name="capability" value={capability} />}
      <DraftScope key={chosen?.id} value={`runner ${capability} ${chosen?.id}`}>
        {chosen?.fields}
      </DraftScope>
    </PageForm>
  );
}
