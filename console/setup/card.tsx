// What this node says of itself: its name and price, its skills, its capabilities and its keys.

import type { ReactNode } from "react";
import { send, urlOf, useRead } from "../lib/api.js";
import { say } from "../lib/words.js";
import { Card, Facts, Loaded, Notice } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, Download, Field, Form } from "../parts/forms.js";
import { ALL, Done, Entry, linesOf, NeedsProof, trimmed, WithStatus } from "./parts.js";
import { SettingsForm, saveSetting, useConfig } from "./settings.js";

const DIALECTS = { "agent-network": "agent-network", bossagents: "BossAgents", a2a: "A2A" };
const CAPABILITY = '{ "capability_id": "summarise", "name": "…", "description": "…", "input_schema": { … } }';

const nameOf = (skill: string): string => skill.split("=")[0] ?? "";

/** Friends will see each skill's name and description, so none is ticked beforehand. */
function Pick({ found, skills }: { found: { name: string; detail: string }[]; skills: string[] }): ReactNode {
  const add = async (form: Filled): Promise<ReactNode> => {
    const picked = found.filter((_skill, index) => form.flag(`skill${index}`));
    const others = skills.filter((skill) => !picked.some(({ name }) => name === nameOf(skill)));
    await saveSetting("skills", [...others, ...picked.map(({ name, detail }) => `${name}=${detail}`)]);
    return <Done message={say("settingsSaved")} />;
  };
  return (
    <Form verb={say("putOnCard")} act={add}>
      {found.map(({ name, detail }, index) => (
        <Field key={name} label={name} hint={detail} name={`skill${index}`} type="checkbox" />
      ))}
    </Form>
  );
}

function Skills({ skills }: { skills: string[] }): ReactNode {
  const find = async (form: Filled): Promise<ReactNode> => {
    const found = await send("POST /machine/skills/find", {}, { dir: trimmed(form, "dir") });
    if (found.skills.length > 0) return <Pick found={found.skills} skills={skills} />;
    return <Notice of={{ message: say("noSkillsFound"), remedy: found.folders.join("\n") }} tone="warn" />;
  };
  const tools = (
    <>
      <Action label={say("skillsOfAgent")} verb={say("lookForSkills")} act={find}>
        <NeedsProof />
        <Field label={say("skillsFolder")} hint={say("skillsFolderHint")} name="dir" />
      </Action>
      <Action
        label={say("editSkills")}
        verb={say("save")}
        act={(form) => saveSetting("skills", linesOf(form, "skills"))}
      >
        <Field
          label={say("skills")}
          hint={say("skillsSample")}
          name="skills"
          rows={6}
          defaultValue={skills.join("\n")}
        />
      </Action>
    </>
  );
  return (
    <Card title={say("skills")} tools={tools}>
      <p className="note">{say("skillsHint")}</p>
      {skills.map((skill) => (
        <Entry key={skill} title={nameOf(skill)} note={skill.slice(nameOf(skill).length + 1)} />
      ))}
    </Card>
  );
}

function Capabilities(): ReactNode {
  const declare = async (form: Filled): Promise<unknown> =>
    send("POST /capabilities", {}, { source: (await form.fileText("file")) ?? form.text("source") ?? "" });
  const add = (
    <Action label={say("addCapability")} verb={say("add")} act={declare}>
      <Field label={say("capabilityJson")} name="source" rows={7} placeholder={CAPABILITY} />
      <Field label={say("orItsFile")} name="file" type="file" />
    </Action>
  );
  return (
    <Card title={say("capabilities")} tools={add}>
      <p className="note">{say("capabilitiesHint")}</p>
      {useRead("GET /capabilities", ALL).data?.items.map(({ capability_id: id, name, description }) => (
        <Entry key={id} title={name === id ? id : `${name} (${id})`} note={description}>
          <Action
            label={say("remove")}
            tone="danger"
            about={{ key: id, title: name }}
            act={() => send("DELETE /capabilities/{id}", { id })}
          />
        </Entry>
      ))}
    </Card>
  );
}

function Keys(): ReactNode {
  const rotate = (
    <Action label={say("rotateKeys")} tone="danger" act={() => send("POST /card/rotate", {})}>
      <p>{say("rotateKeysHint")}</p>
    </Action>
  );
  return (
    <Card title={say("keysAndFile")} tools={rotate}>
      <WithStatus>
        {({ agentId, fingerprint }) => (
          <Facts
            of={[
              ["ID", agentId],
              [say("fingerprint"), fingerprint],
            ]}
          />
        )}
      </WithStatus>
      <div className="row">
        {Object.entries(DIALECTS).map(([dialect, name]) => (
          <Download
            key={dialect}
            url={urlOf("GET /card", { dialect })}
            name={`${dialect}-card.json`}
            label={say("cardFor", { name })}
          />
        ))}
      </div>
    </Card>
  );
}

export function OwnCard(): ReactNode {
  return (
    <Loaded of={useConfig()}>
      {(config) => (
        <>
          <Card title={say("settings_card")}>
            <SettingsForm group="card" config={config} />
          </Card>
          <Skills skills={config.skills} />
          <Capabilities />
          <Keys />
        </>
      )}
    </Loaded>
  );
}
