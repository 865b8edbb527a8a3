// The form that hands a task to a peer.

import { type ReactNode, useState } from "react";
import type { ProviderView } from "../../src/view/shapes/index.js";
import { type Body, send, useRead } from "../lib/api.js";
import { go, taskLink } from "../lib/location.js";
import { MOST, useRights } from "../lib/session.js";
import { say } from "../lib/words.js";
import { Loaded, Notice } from "../parts/basics.js";
import { Plain } from "../parts/content.js";
import type { Filled } from "../parts/filled.js";
import { Action, type Choice, CustomerField, Field } from "../parts/forms.js";

export function AllowSubtasks({ isAllowed = false }: { isAllowed?: boolean }): ReactNode {
  return (
    <Field
      label={say("allowSubtasks")}
      hint={say("allowSubtasksHint")}
      name="allowSubtasks"
      type="checkbox"
      defaultChecked={isAllowed}
    />
  );
}

/** What the form begins with. */
type First = { first: string; wanted: string | null };

function Fields({ providers, first, wanted }: First & { providers: ProviderView[] }): ReactNode {
  const [to, setTo] = useState(first);
  const [picked, setPicked] = useState(wanted);
  const { isOwner } = useRights();
  const chosen = providers.filter(({ agentId }) => to === "" || to === `@${agentId}`);
  const offered = new Map(chosen.flatMap(({ capabilities }) => capabilities).map((each) => [each.capability_id, each]));
  const takesWords = chosen.some(({ capabilities }) => capabilities.length === 0);
  const capability = offered.get(picked ?? "") ?? (takesWords ? undefined : [...offered.values()][0]);
  const mayCost =
    !capability ||
    chosen.some(
      ({ bills, capabilities }) =>
        bills && capabilities.some((each) => each.capability_id === capability.capability_id),
    );
  const inWords: Choice[] = takesWords ? [["", say("inWords")]] : [];
  return (
    <>
      {providers.length === 0 && (
        <Notice
          of={{ message: say("noProviders"), remedy: say(isOwner ? "noPeersHint" : "askOperator") }}
          tone="warn"
        />
      )}
      <Field
        label={say("to")}
        name="to"
        defaultValue={first}
        choices={[["", say("bestFit")], ...providers.map(({ agentId, name }): Choice => [`@${agentId}`, name])]}
        onPick={(value) => {
          setTo(value);
          setPicked(null);
        }}
      />
      {offered.size > 0 && (
        <Field
          key={to}
          label={say("capability")}
          name="capability"
          defaultValue={picked ?? undefined}
          choices={[
            ...inWords,
            ...[...offered].map(([id, { name }]): Choice => [id, name === id ? id : `${name} (${id})`]),
          ]}
          onPick={setPicked}
        />
      )}
      {capability ? (
        <>
          <Field key="json" label={say("inputJson")} name="json" rows={5} placeholder="{ }" />
          {capability.input_schema && <Plain of={capability.input_schema} most={1500} />}
        </>
      ) : (
        <>
          <Field label={say("whatToDo")} name="description" rows={5} required />
          <Field label={say("files")} name="files" type="file" multiple />
        </>
      )}
      <div className="pair">
        {mayCost && <Field label={say("budgetIn")} name="budget" defaultValue="1" inputMode="decimal" />}
        <Field label={say("deadline")} name="deadline" defaultValue="24h" hint={say("deadlineHint")} />
        {!capability && (
          <Field
            label={say("format")}
            name="format"
            choices={[
              ["markdown", "Markdown"],
              ["text", say("text")],
              ["json", "JSON"],
            ]}
          />
        )}
        <CustomerField />
      </div>
      <AllowSubtasks />
      {isOwner && <Field label={say("reviewResult")} name="review" type="checkbox" />}
    </>
  );
}

function LoadedFields(start: First): ReactNode {
  return <Loaded of={useRead("GET /providers", MOST)}>{({ items }) => <Fields providers={items} {...start} />}</Loaded>;
}

async function delegate(form: Filled): Promise<void> {
  const order: Body<"POST /tasks"> = {
    to: form.text("to"),
    description: form.text("description"),
    capability: form.text("capability"),
    input: form.json("json"),
    files: await form.attachments("files"),
    outputFormat: form.text("format") ?? "json",
    budget: form.text("budget"),
    deadline: form.text("deadline"),
    customer: form.text("customer"),
    allowSubtasks: form.flag("allowSubtasks"),
    review: form.flag("review"),
  };
  go(taskLink(await send("POST /tasks", {}, order)));
}

type Props = { to?: string; capability?: string | null; look?: string };

export function Delegate({ to, capability = null, look = "primary" }: Props): ReactNode {
  return (
    useRights().mayAct && (
      <Action label={say("delegate")} verb={say("send")} look={look} act={delegate}>
        <LoadedFields first={to ? `@${to}` : ""} wanted={capability} />
      </Action>
    )
  );
}
