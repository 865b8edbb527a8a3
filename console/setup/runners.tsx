// What does the tasks that come in: all of them, or one capability's.

import { type ReactNode, useState } from "react";
import type { StatusView } from "../../src/view/shapes/index.js";
import { send, useRead } from "../lib/api.js";
import { usePeers } from "../lib/session.js";
import { say } from "../lib/words.js";
import { Card, Notice } from "../parts/basics.js";
import { Action, type Choice, Field } from "../parts/forms.js";
import { LiveCheck } from "./doctor.js";
import { ALL, Entry, linesOf, NeedsProof, PageForm, WithStatus } from "./parts.js";
import { RunnerForm, runnerName } from "./runner-form.js";

function Tools(): ReactNode {
  return (
    <Card title={say("openclawTools")}>
      <p className="note">{say("openclawToolsHint")}</p>
      {usePeers().map(({ agentId, name, tools }) => (
        <Entry key={agentId} title={name} note={tools.join(", ") || say("noTools")}>
          <Action
            label={say("change")}
            verb={say("save")}
            about={{ key: `tools ${agentId}`, title: name }}
            act={(form) =>
              send("PUT /machine/tools/{peer}", { peer: `@${agentId}` }, { tools: linesOf(form, "tools") })
            }
          >
            <NeedsProof />
            <Field
              label={say("openclawTools")}
              hint={say("toolsSample")}
              name="tools"
              rows={4}
              defaultValue={tools.join("\n")}
            />
          </Action>
        </Entry>
      ))}
    </Card>
  );
}

function Chosen({ runner, capabilityRunners, runnerProblem }: StatusView): ReactNode {
  const [capability, setCapability] = useState("");
  const all = [runner, ...capabilityRunners];
  const offered = useRead("GET /capabilities", ALL).data?.items.map((each) => each.capability_id) ?? [];
  const general = say(capabilityRunners.length > 0 ? "allOtherTasks" : "allTasks");
  return (
    <>
      <Card title={say("inUse")}>
        <Notice of={runnerProblem} />
        {all.map(({ capability: id }, index) => (
          <Entry key={id} title={runnerName(all[index] ?? runner)} note={id ?? general}>
            {id !== null && (
              <Action
                label={say("remove")}
                tone="danger"
                about={{ key: id, title: id }}
                act={() => send("DELETE /runner/{capability}", { capability: id })}
              >
                <p>{say("removeRunnerHint")}</p>
              </Action>
            )}
          </Entry>
        ))}
        {all.some(({ kind }) => kind !== "manual" && kind !== "forward") && (
          <PageForm verb={say("tryRunners")} act={async () => <LiveCheck only="runners" tryRunner />} />
        )}
      </Card>
      <Card title={say("chooseRunner")}>
        {offered.length > 0 && (
          <Field
            label={say("runnerIsFor")}
            choices={[["", general], ...offered.map((id): Choice => [id, id])]}
            onPick={setCapability}
          />
        )}
        <RunnerForm
          key={capability}
          capability={capability || undefined}
          now={all.find((each) => each.capability === capability) ?? runner}
        />
      </Card>
      {all.some(({ kind }) => kind === "openclaw") && <Tools />}
    </>
  );
}

export function Runners(): ReactNode {
  return <WithStatus>{(status) => <Chosen {...status} />}</WithStatus>;
}
