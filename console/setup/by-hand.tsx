// Messages that the owner carries between two nodes, through any chat.

import { type ReactNode, useState } from "react";
import { type Answer, send, urlOf } from "../lib/api.js";
import { linkTo } from "../lib/location.js";
import { usePeers } from "../lib/session.js";
import { say, term } from "../lib/words.js";
import { Card, Notice, Secret } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { type Choice, Field, Form } from "../parts/forms.js";
import { More, PageForm, trimmed, upload } from "./parts.js";

/** What has been given out counts as sent, so it stays on the page whatever is done to the form. */
function Outgoing(): ReactNode {
  const [given, setGiven] = useState<Answer<"POST /messages/export"> | null>(null);
  const peers = usePeers().map(({ agentId, name }): Choice => [`@${agentId}`, name]);
  const giveOut = async (form: Filled): Promise<void> => {
    const more = await send("POST /messages/export", {}, { peer: form.text("peer"), id: trimmed(form, "id") });
    setGiven((earlier) => [...(earlier ?? []).filter(({ id }) => !more.some((each) => each.id === id)), ...more]);
  };
  return (
    <Card title={say("handOut")}>
      <p className="note">{say("handOutHint")}</p>
      <Form verb={say("giveOut")} act={giveOut}>
        <Field label={say("carriedFor")} name="peer" choices={[["", say("everyPeer")], ...peers]} />
        <More>
          <Field label={say("handAgain")} hint={say("handAgainHint")} name="id" />
        </More>
      </Form>
      <div className="stack outcome carried" role="status">
        {given?.length === 0 && <p>{say("nothingToCarry")}</p>}
        {given?.map(({ id, peerName: peer, type, text }) => (
          // In a code fence, a chat program leaves the text's quotes and underscores alone.
          <Secret
            key={id}
            text={`\`\`\`json\n${text}\n\`\`\``}
            hint={say("carryTo", { peer, type: term(type ?? "message") })}
          />
        ))}
      </div>
    </Card>
  );
}

function Incoming(): ReactNode {
  const [file, setFile] = useState<File>();
  const takeIn = async (form: Filled): Promise<ReactNode> => {
    const url = urlOf("POST /messages/import", {});
    const { messages } = await upload<Answer<"POST /messages/import">>("POST", url, file ?? form.text("text") ?? "");
    return [...messages.entries()].map(([index, { outcome, reason, taskId, messageId }]) => (
      <Notice
        key={index}
        of={{ message: say(`takenIn_${outcome}`), remedy: reason && `${reason.message}\n${reason.remedy}` }}
        tone={outcome === "applied" ? "good" : "warn"}
      >
        {messageId ? (
          <a href={linkTo(["messages", messageId])}>{say("openMessage")}</a>
        ) : (
          taskId && <a href={linkTo(["tasks", taskId])}>{say("openTask")}</a>
        )}
      </Notice>
    ));
  };
  return (
    <Card title={say("handIn")}>
      <PageForm verb={say("takeIn")} act={takeIn}>
        <Field label={say("pastedText")} hint={say("pastedTextHint")} name="text" rows={5} required={!file} />
        <Field label={say("orSavedMail")} type="file" onChange={({ target }) => setFile(target.files?.[0])} />
      </PageForm>
    </Card>
  );
}

export function ByHand(): ReactNode {
  return (
    <>
      <Outgoing />
      <Incoming />
    </>
  );
}
