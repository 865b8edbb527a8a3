// One message. If it is a mail that could not be read, the owner mends or drops it here.

import type { ReactNode } from "react";
import type { FullMessageView } from "../../src/view/shapes/index.js";
import { Refusal, send, useRead } from "../lib/api.js";
import { go, linkTo, taskLink } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import { say } from "../lib/words.js";
import { Card, Heading, LoadedPage, Notice, Time } from "../parts/basics.js";
import { Plain } from "../parts/content.js";
import type { Filled } from "../parts/filled.js";
import { Action, Field, Form } from "../parts/forms.js";
import { Envelope, Proof } from "./conversation.js";

function Shown({ message }: { message: FullMessageView }): ReactNode {
  const { id, state, body, problem, subject, time } = message;
  const mayMend = useRights().mayDecide && state === "unreadable";
  const apply = async (form: Filled): Promise<void> => {
    const { outcome, taskId, reason } = await send("POST /messages/{id}/apply", { id }, { text: form.text("text") });
    if (outcome !== "applied" && reason) throw new Refusal(reason);
    go(taskId ? taskLink({ taskId }) : linkTo([]));
  };
  return (
    <>
      <Heading
        title={subject ?? say("message")}
        note={
          <>
            <Proof message={message} />
            <Time of={time} exact />
          </>
        }
      >
        {mayMend && (
          <Action
            label={say("dismiss")}
            tone="danger"
            about={{ key: id, title: subject ?? say("message"), note: message.address ?? id }}
            act={() => send("POST /messages/{id}/dismiss", { id }).then(() => go(linkTo([])))}
          >
            <p>{say("dismissHint")}</p>
          </Action>
        )}
      </Heading>
      <Notice of={problem} tone="warn" />
      <Card title={say("message")}>
        <Envelope message={message} />
        {mayMend ? (
          <Form verb={say("applyMended")} act={apply}>
            <Field
              label={say("mend")}
              hint={say("mendHint")}
              name="text"
              rows={14}
              required
              defaultValue={typeof body === "string" ? body : JSON.stringify(body, null, 2)}
            />
          </Form>
        ) : (
          <Plain of={body ?? say("noBody")} code />
        )}
      </Card>
    </>
  );
}

export function MessagePage({ id }: { id: string }): ReactNode {
  return <LoadedPage of={useRead("GET /messages/{id}", { id })}>{(message) => <Shown message={message} />}</LoadedPage>;
}
