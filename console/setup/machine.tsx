// The node on its machine: the passphrase, the service, the skill, backups and workspaces.

import type { ReactNode } from "react";
import { Refusal, send, useRead } from "../lib/api.js";
import { setFilter, useLocation } from "../lib/location.js";
import { fileSize, say } from "../lib/words.js";
import { Badge, Card, Warnings } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, Field } from "../parts/forms.js";
import { Done, linesOf, More, NeedsProof, trimmed, WithStatus } from "./parts.js";

function Passphrase({ isSet }: { isSet: boolean }): ReactNode {
  const { changed } = useLocation().query;
  const put = async (passphrase: string | null): Promise<void> => {
    await send("PUT /machine/passphrase", {}, { passphrase });
    if (!isSet) return;
    // The page has kept the old one, and would send that with the next act.
    setFilter({ changed: passphrase !== null });
    location.reload();
  };
  const choose = async (form: Filled): Promise<void> => {
    if (form.text("new") === form.text("again")) return put(form.text("new") ?? "");
    throw new Refusal({ code: "passphrases_differ", message: say("passphrasesDiffer"), remedy: "" });
  };
  const tools = (
    <>
      <Action label={say(isSet ? "changePassphrase" : "setPassphrase")} verb={say("save")} act={choose}>
        <Field
          label={say("newPassphrase")}
          hint={say("newPassphraseHint")}
          name="new"
          type="password"
          autoComplete="new-password"
          required
        />
        <Field label={say("passphraseAgain")} name="again" type="password" autoComplete="new-password" required />
      </Action>
      {isSet && (
        <Action label={say("removePassphrase")} tone="danger" act={() => put(null)}>
          <p>{say("removePassphraseHint")}</p>
        </Action>
      )}
    </>
  );
  return (
    <Card title={say("passphrase")} tools={tools}>
      <div>
        <Badge value={isSet ? "ok" : "open"}>{say(isSet ? "passphraseIsSet" : "noPassphrase")}</Badge>
      </div>
      {isSet && changed && <Done message={say("passphraseChanged")} />}
      <p className="note">{say("passphraseIsFor")}</p>
    </Card>
  );
}

async function installService(form: Filled): Promise<ReactNode> {
  const options = { host: trimmed(form, "host"), port: trimmed(form, "port"), env: linesOf(form, "env") };
  await send("POST /machine/service", {}, options);
  return <Done message={say("serviceMade")} remedy={say("serviceTakesOver")} />;
}

function Service(): ReactNode {
  const service = useRead("GET /machine", {}).data?.service;
  if (!service) return null;
  const tools = service.installed ? (
    <Action label={say("removeService")} tone="danger" act={() => send("DELETE /machine/service", {})}>
      <p>{say("removeServiceHint")}</p>
    </Action>
  ) : (
    <Action label={say("installService")} act={installService}>
      <p>{say("serviceWrites", service)}</p>
      <More>
        <div className="pair">
          <Field label={say("serviceHost")} name="host" placeholder="127.0.0.1" />
          <Field label={say("servicePort")} hint={say("servicePortHint")} name="port" inputMode="numeric" />
        </div>
        <Field label={say("program_env")} hint={say("serviceEnvHint")} name="env" rows={2} />
      </More>
    </Action>
  );
  return (
    <Card title={say("service")} tools={tools}>
      <p className="note">{service.installed ? say("serviceIsAt", service) : say("serviceHint")}</p>
    </Card>
  );
}

async function installSkill(form: Filled): Promise<ReactNode> {
  const { file, kept, warnings } = await send("POST /machine/skill", {}, { dir: trimmed(form, "dir") });
  return (
    <>
      <Done message={say("skillPutAt", { file })} remedy={kept ? say("skillKeptAt", { file: kept }) : undefined} />
      <Warnings of={warnings} />
    </>
  );
}

async function backUp(form: Filled): Promise<ReactNode> {
  const { file, bytes, warning } = await send("POST /machine/backup", {}, { file: trimmed(form, "file") });
  return (
    <>
      <Done message={say("backupMade", { file, size: fileSize(bytes) })} />
      <Warnings of={[warning]} />
    </>
  );
}

async function importWorkspace(form: Filled): Promise<ReactNode> {
  const options = { dir: trimmed(form, "dir"), allowUnsigned: form.flag("unsigned") };
  const { warnings, ...counts } = await send("POST /machine/workspace/import", {}, options);
  return (
    <>
      <Done message={say("workspaceImported", counts)} />
      <Warnings of={warnings} />
    </>
  );
}

async function exportWorkspace(form: Filled): Promise<ReactNode> {
  const written = await send("POST /machine/workspace/export", {}, { dir: trimmed(form, "dir") });
  return <Done message={say("workspaceExported", written)} />;
}

export function Machine(): ReactNode {
  const folder = <Field label={say("workspaceFolder")} hint={say("pathHint")} name="dir" required />;
  const skill = (
    <Action label={say("installSkill")} act={installSkill}>
      <Field label={say("skillsFolder")} hint={say("installSkillFolderHint")} name="dir" />
    </Action>
  );
  const backup = (
    <Action label={say("makeBackup")} act={backUp}>
      <Field
        label={say("backupFile")}
        hint={say("pathHint")}
        name="file"
        defaultValue={`~/errandry-${new Date().toISOString().slice(0, 10)}.db`}
        required
      />
    </Action>
  );
  const workspace = (
    <>
      <Action label={say("importWorkspace")} act={importWorkspace}>
        {folder}
        <Field label={say("allowUnsigned")} hint={say("allowUnsignedHint")} name="unsigned" type="checkbox" />
      </Action>
      <Action label={say("exportWorkspace")} act={exportWorkspace}>
        {folder}
      </Action>
    </>
  );
  return (
    <>
      <NeedsProof />
      <WithStatus>{({ hasPassphrase }) => <Passphrase isSet={hasPassphrase} />}</WithStatus>
      <Service />
      <Card title={say("agentSkill")} tools={skill}>
        <p className="note">{say("agentSkillHint")}</p>
      </Card>
      <Card title={say("backup")} tools={backup}>
        <p className="note">{say("backupHint")}</p>
      </Card>
      <Card title={say("workspace")} tools={workspace}>
        <p className="note">{say("workspaceHint")}</p>
      </Card>
    </>
  );
}
