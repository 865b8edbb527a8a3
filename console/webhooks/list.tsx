import type { ReactNode } from "react";
import { eventGroups, eventTypes } from "../../src/feed/webhook/events.js";
import { NOTICES } from "../../src/feed/webhook/types.js";
import type { WebhookView } from "../../src/view/shapes/index.js";
import { send } from "../lib/api.js";
import { linkTo, useLocation } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import { figure, say } from "../lib/words.js";
import { Badge, Empty, Heading, Secret } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, CustomerField, Field } from "../parts/forms.js";
import { CustomerFilter, PagedTable, usePage } from "../parts/table.js";
import "./webhooks.css";

export function Health({ of: { status } }: { of: WebhookView }): ReactNode {
  return <Badge value={status === "disabled" ? "inactive" : status}>{say(`webhook_${status}`)}</Badge>;
}

export function eventsOf({ id, events }: WebhookView): string {
  return id === NOTICES ? say("webhookOfNotices") : events.join(", ");
}

function Adding(): ReactNode {
  const { isOwner } = useRights();
  // Each group, and then its types.
  const filters = eventGroups(!isOwner).flatMap((group) => [
    group,
    ...eventTypes(!isOwner).filter((type) => type.startsWith(group.slice(0, -1))),
  ]);
  const add = async (form: Filled): Promise<ReactNode> => {
    const events = filters.filter((each) => form.flag(each));
    const webhook = { url: form.text("url")?.trim(), customer: form.text("customer"), events };
    return <Secret text={(await send("POST /webhooks", {}, webhook)).secret} hint={say("webhookMade")} />;
  };
  return (
    <Action label={say("addWebhook")} verb={say("add")} look="primary" act={add}>
      <Field label={say("webhookUrl")} hint={say("webhookUrlHint")} name="url" type="url" required />
      <CustomerField />
      <fieldset className="events">
        <legend>{say("webhookEvents")}</legend>
        <small>{say("webhookEventsHint")}</small>
        <div>
          {filters.map((each) => (
            <Field key={each} label={each} name={each} type="checkbox" />
          ))}
        </div>
      </fieldset>
    </Action>
  );
}

function summary(webhook: WebhookView): ReactNode {
  return (
    <>
      <a href={linkTo(["webhooks", webhook.id])}>{webhook.origin}</a>
      <small>{[webhook.customerId, eventsOf(webhook)].filter(Boolean).join(" · ")}</small>
    </>
  );
}

export function WebhooksPage(): ReactNode {
  const { customer } = useLocation().query;
  return (
    <>
      <Heading title={say("webhooks")}>{useRights().mayAct && <Adding />}</Heading>
      <search className="filters">
        <CustomerFilter />
      </search>
      <div className="card">
        <PagedTable
          of={usePage("GET /webhooks", { customer })}
          empty={<Empty title={say("noWebhooks")} hint={say("webhooksHint")} />}
          keyOf={({ id }) => id}
          columns={[
            [say("webhookServer"), summary, "main"],
            [say("status"), (webhook) => <Health of={webhook} />],
            [say("deliveriesPending"), ({ pending }) => figure(pending), "wide number"],
            [say("deliveriesFailed"), ({ failed }) => figure(failed), "wide number"],
          ]}
        />
      </div>
    </>
  );
}
