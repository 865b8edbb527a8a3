// The guide's last step: a task in words, and the funds for it.

import { type ReactNode, useState } from "react";
import type { ProviderView, StatusView } from "../../src/view/shapes/index.js";
import { send, useRead } from "../lib/api.js";
import { go, linkTo, taskLink } from "../lib/location.js";
import { MOST } from "../lib/session.js";
import { agentTokens, say } from "../lib/words.js";
import { Loaded, Notice } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { type Choice, Field, Form } from "../parts/forms.js";
import { Delegate } from "../tasks/delegate.js";
import { trimmed } from "./parts.js";

const [BUDGET, TOPUP] = [1, 10];
/** A bill may pass its budget by a fifth, and that much is set aside. */
const HOLD = 1.2;

async function delegate(form: Filled): Promise<void> {
  const amount = trimmed(form, "topup");
  if (amount) await send("POST /ledger/topup", {}, { amount });
  const order = { to: form.text("to"), description: form.text("description"), budget: trimmed(form, "budget") };
  go(taskLink(await send("POST /tasks", {}, order)));
}

function TaskForm({ friends, available }: { friends: ProviderView[]; available: number }): ReactNode {
  const [budget, setBudget] = useState(BUDGET);
  return (
    <Form verb={say("send")} act={delegate}>
      <Field label={say("to")} name="to" choices={friends.map(({ agentId, name }): Choice => [`@${agentId}`, name])} />
      <Field label={say("whatToDo")} name="description" rows={4} placeholder={say("firstTaskSample")} required />
      <div className="pair">
        <Field
          label={say("budgetIn")}
          hint={say("firstBudgetHint", { available: agentTokens(available) })}
          name="budget"
          inputMode="decimal"
          defaultValue={BUDGET}
          onChange={({ target }) => setBudget(Number(target.value))}
          required
        />
        {budget * HOLD > available && (
          <Field
            label={say("firstTopup")}
            hint={say("firstTopupHint")}
            name="topup"
            inputMode="decimal"
            defaultValue={TOPUP}
          />
        )}
      </div>
    </Form>
  );
}

export function FirstTask({ available }: StatusView): ReactNode {
  return (
    <div className="card">
      <Loaded of={useRead("GET /providers", MOST)}>
        {({ items }) => {
          const friends = items.filter(({ capabilities }) => capabilities.length === 0);
          if (friends.length > 0) return <TaskForm friends={friends} available={available} />;
          // An agent that lists capabilities needs the whole form.
          if (items.length > 0)
            return (
              <div>
                <Delegate />
              </div>
            );
          return (
            <Notice of={{ message: say("taskNeedsFriend") }} tone="warn">
              <a href={linkTo(["setup", "guide", "friend"])}>{say("guide_friend")}</a>
            </Notice>
          );
        }}
      </Loaded>
    </div>
  );
}
