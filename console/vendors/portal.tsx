// A vendor, as it sees itself.

import type { ReactNode } from "react";
import type { VendorTask, VendorView } from "../../src/view/shapes/index.js";
import { send, useRead } from "../lib/api.js";
import { useRights } from "../lib/session.js";
import { figure, say } from "../lib/words.js";
import { Badge, Card, Empty, Heading, Loaded, Notice, Tiles, Time } from "../parts/basics.js";
import { Action, Button } from "../parts/forms.js";
import { PagedTable, usePage } from "../parts/table.js";
import { ApplicationFields, applicationIn } from "./application.js";
import { Dossier, VendorStatus } from "./parts.js";

function summary({ taskId, capability, trial, sentAt, errorCode, rating }: VendorTask): ReactNode {
  return (
    <>
      <b>{trial ? say("trial") : (capability ?? say("inWords"))}</b>
      <small>
        <Time of={sentAt} /> · {[taskId, errorCode].filter(Boolean).join(" · ")}
      </small>
      {rating && (
        <small>{[say("starsGiven", { stars: rating.stars }), rating.comment].filter(Boolean).join(" · ")}</small>
      )}
    </>
  );
}

function OwnTasks(): ReactNode {
  return (
    <Card title={say("tasks")}>
      <PagedTable
        of={usePage("GET /vendor/tasks", {})}
        empty={<Empty title={say("noTasks")} hint={say("noOwnTasksHint")} />}
        keyOf={({ taskId }) => taskId}
        columns={[
          [say("task"), summary, "main wraps"],
          [say("status"), ({ status }) => <Badge value={status} />],
          [say("earned"), ({ paid, refunded }) => figure(paid && paid - (refunded ?? 0)), "number"],
        ]}
      />
    </Card>
  );
}

function Acts({ of: { status, paused } }: { of: VendorView }): ReactNode {
  if (!useRights().mayAct || status === "declined" || status === "blocked") return null;
  return (
    <>
      {status !== "pending" && (
        <Button
          label={say(paused ? "takeTasks" : "takeNoTasks")}
          act={() => send(paused ? "POST /vendor/resume" : "POST /vendor/pause", {})}
        />
      )}
      <Action
        label={say("proposeCard")}
        verb={say("send")}
        act={async (form) => send("PUT /vendor/card", {}, await applicationIn(form))}
      >
        <p>{say("proposeCardHint")}</p>
        <ApplicationFields isTried={status === "pending"} />
      </Action>
    </>
  );
}

function Shown({ of }: { of: VendorView }): ReactNode {
  return (
    <>
      <Heading title={of.name} note={<VendorStatus of={of} />}>
        <Acts of={of} />
      </Heading>
      <Notice of={of.proposal && { message: say("operatorDecides") }} tone="warn" />
      <Tiles of={[[say("earned"), figure(of.earned), "AgentToken"]]} />
      <Dossier of={of}>
        <OwnTasks />
      </Dossier>
    </>
  );
}

export function PortalPage(): ReactNode {
  return <Loaded of={useRead("GET /vendor", {})}>{(vendor) => <Shown of={vendor} />}</Loaded>;
}
