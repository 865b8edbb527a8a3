// One webhook, and the log of its deliveries.

import { type ReactNode, useEffect, useState } from "react";
import { DELIVERY_STATUSES } from "../../src/feed/webhook/types.js";
import type { DeliveryView, WebhookTest, WebhookView } from "../../src/view/shapes/index.js";
import { cache, send, useRead } from "../lib/api.js";
import { go, linkTo, useLocation } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import { figure, say } from "../lib/words.js";
import { Badge, Card, Empty, Facts, Heading, LoadedPage, Notice, Time } from "../parts/basics.js";
import { Plain } from "../parts/content.js";
import { Action, Button } from "../parts/forms.js";
import { Filter, PagedTable, usePage } from "../parts/table.js";
import { eventsOf, Health } from "./list.js";

/** An attempt leaves no event in the feed, so the page looks again while a delivery is pending. */
const PENDING_POLL_MS = 2000;

/** Whose colour each status has. */
const LOOKS = { pending: "queued", delivered: "completed", failed: "failed" };

function summary({ type, time, messageId, problem, payload }: DeliveryView): ReactNode {
  return (
    <details className="delivery">
      <summary>
        <b>{type}</b> <Time of={time} exact />
        {problem && <small>{problem.message}</small>}
      </summary>
      <small>webhook-id: {messageId}</small>
      <Plain of={payload} />
    </details>
  );
}

function Deliveries({ of: { id, status: health, failed } }: { of: WebhookView }): ReactNode {
  const { status } = useLocation().query;
  const maySend = useRights().mayAct && health !== "disabled";
  const resend = (delivery: DeliveryView): ReactNode => (
    <Button
      label={say("resendDelivery")}
      act={() => send("POST /webhooks/{id}/resend", { id }, { delivery: delivery.id })}
    />
  );
  return (
    <Card
      title={say("deliveries")}
      tools={
        <>
          <Filter
            name="status"
            label={say("status")}
            of={DELIVERY_STATUSES.map((each) => [each, say(`delivery_${each}`)])}
          />
          {maySend && failed > 0 && (
            <Button
              label={say("resendFailed")}
              act={() => send("POST /webhooks/{id}/resend", { id }, { failed: true })}
            />
          )}
        </>
      }
    >
      <PagedTable
        of={usePage("GET /webhooks/{id}/deliveries", { id, status })}
        empty={<Empty title={say("noDeliveries")} hint={say("noDeliveriesHint")} />}
        keyOf={(delivery) => delivery.id}
        columns={[
          [say("type"), summary, "main wraps"],
          [say("status"), (each) => <Badge value={LOOKS[each.status]}>{say(`delivery_${each.status}`)}</Badge>],
          [say("deliveryAttempts"), ({ attempts }) => figure(attempts), "wide number"],
          [say("deliveryNext"), ({ nextAttemptAt }) => <Time of={nextAttemptAt} exact />, "wide number"],
          maySend && [say("action"), resend, "number"],
        ]}
      />
    </Card>
  );
}

function Shown({ webhook }: { webhook: WebhookView }): ReactNode {
  const { id, origin, status, problem, pending } = webhook;
  const [tested, setTested] = useState<WebhookTest | null>(null);
  const isWaiting = pending > 0;
  useEffect(() => {
    if (!isWaiting) return;
    const look = (): unknown => document.hidden || cache.invalidateQueries({ queryKey: ["read"] });
    const timer = setInterval(look, PENDING_POLL_MS);
    return () => clearInterval(timer);
  }, [isWaiting]);
  const test = async (): Promise<void> => {
    setTested(null);
    setTested(await send("POST /webhooks/{id}/test", { id }));
  };
  return (
    <>
      <Heading title={origin} note={<Health of={webhook} />}>
        {useRights().mayAct && (
          <>
            <Button label={say("testWebhook")} act={test} />
            <Action
              label={say("remove")}
              tone="danger"
              about={{ key: id, title: origin, note: eventsOf(webhook) }}
              act={() => send("DELETE /webhooks/{id}", { id }).then(() => go(linkTo(["webhooks"])))}
            >
              <p>{say("removeWebhookHint")}</p>
            </Action>
          </>
        )}
      </Heading>
      <div role="status" className="tested">
        {tested?.ok && (
          <Notice of={{ message: say("webhookTestPassed", { status: tested.httpStatus ?? "" }) }} tone="good" />
        )}
        <Notice of={tested?.problem ?? null} />
      </div>
      {status === "disabled" && <Notice of={{ message: say("webhookIsOff"), remedy: say("webhookIsOffRemedy") }} />}
      <Notice of={problem?.message === tested?.problem?.message ? null : problem} tone="warn" />
      <Card title={say("details")}>
        <Facts
          of={[
            ["ID", id],
            [say("customer"), webhook.customerId],
            [say("webhookAddedBy"), webhook.addedBy === "customer" && say("webhookByCustomer")],
            [say("webhookEvents"), eventsOf(webhook)],
            [say("webhookFailingSince"), webhook.failingSince && <Time key="since" of={webhook.failingSince} />],
            [say("webhookCreated"), <Time key="added" of={webhook.createdAt} />],
          ]}
        />
      </Card>
      <Deliveries of={webhook} />
    </>
  );
}

export function WebhookPage({ id }: { id: string }): ReactNode {
  return <LoadedPage of={useRead("GET /webhooks/{id}", { id })}>{(webhook) => <Shown webhook={webhook} />}</LoadedPage>;
}
