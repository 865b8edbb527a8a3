// What turns an instruction into a workflow: templates first, and then models.

import type { ReactNode } from "react";
import { send, useRead } from "../lib/api.js";
import { say } from "../lib/words.js";
import { Card } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, Field } from "../parts/forms.js";
import { ALL, Entry, More, trimmed } from "./parts.js";
import { AllowHttp, Endpoint } from "./runner-fields.js";

async function keep(form: Filled): Promise<unknown> {
  return send("POST /templates", {}, { text: (await form.fileText("file")) ?? form.text("text") ?? "" });
}

function Templates(): ReactNode {
  const add = (
    <Action label={say("addTemplate")} verb={say("add")} act={keep}>
      <Field label={say("templateText")} name="text" rows={10} />
      <Field label={say("orItsFile")} name="file" type="file" />
    </Action>
  );
  return (
    <Card title={say("templates")} tools={add}>
      <p className="note">{say("templatesHint")}</p>
      {useRead("GET /templates", ALL).data?.items.map(({ name, description, when, text }) => {
        const about = { key: `template ${name}`, title: name };
        return (
          <Entry key={name} title={name} note={description || when.join(" · ")}>
            <Action label={say("change")} verb={say("save")} about={about} act={keep}>
              <Field label={say("templateText")} name="text" rows={14} defaultValue={text} required />
            </Action>
            <Action
              label={say("remove")}
              tone="danger"
              about={about}
              act={() => send("DELETE /templates/{name}", { name })}
            />
          </Entry>
        );
      })}
    </Card>
  );
}

function addPlanner(form: Filled): Promise<unknown> {
  const [baseUrl, model, apiKey, allowHttp] = ["baseUrl", "model", "apiKey", "allowHttp"].map((name) =>
    trimmed(form, name),
  );
  return send("POST /planners", {}, { baseUrl, model, apiKey, allowHttp });
}

function Planners(): ReactNode {
  const add = (
    <Action label={say("addPlanner")} verb={say("add")} act={addPlanner}>
      <Endpoint />
      <More>
        <AllowHttp />
      </More>
    </Action>
  );
  return (
    <Card title={say("planners")} tools={add}>
      <p className="note">{say("plannersHint")}</p>
      {useRead("GET /planners", ALL).data?.items.map(({ id, model, baseUrl }) => (
        <Entry key={id} title={model} note={baseUrl}>
          <Action
            label={say("remove")}
            tone="danger"
            about={{ key: id, title: id }}
            act={() => send("DELETE /planners/{name}", { name: id })}
          />
        </Entry>
      ))}
    </Card>
  );
}

export function Planning(): ReactNode {
  return (
    <>
      <Templates />
      <Planners />
    </>
  );
}
