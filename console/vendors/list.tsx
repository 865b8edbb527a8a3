import type { ReactNode } from "react";
import type { VendorView } from "../../src/view/shapes/index.js";
import { send } from "../lib/api.js";
import { linkTo } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import { figure, say } from "../lib/words.js";
import { Badge, Empty, Heading, Secret } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, Field } from "../parts/forms.js";
import { PagedTable, usePage } from "../parts/table.js";
import { VendorStatus } from "./parts.js";

async function invite(form: Filled): Promise<ReactNode> {
  const { link } = await send("POST /vendors/invites", {}, { name: form.text("name"), expires: form.text("expires") });
  return <Secret text={link} hint={say("vendorLinkMade")} />;
}

function summary({ agentId, name, invitedAs, status, proposal }: VendorView): ReactNode {
  return (
    <>
      <a href={linkTo(["vendors", agentId])}>{name}</a>
      <small>{[invitedAs, proposal && status !== "pending" && say("newCardWaits")].filter(Boolean).join(" · ")}</small>
    </>
  );
}

export function VendorsPage(): ReactNode {
  return (
    <>
      <Heading title={say("vendors")}>
        {useRights().mayDecide && (
          <Action label={say("inviteVendor")} verb={say("makeInvite")} look="primary" act={invite}>
            <Field label={say("invitee")} hint={say("inviteeHint")} name="name" />
            <Field label={say("validFor")} name="expires" defaultValue="7d" />
          </Action>
        )}
      </Heading>
      <div className="card">
        <PagedTable
          of={usePage("GET /vendors", {})}
          empty={<Empty title={say("noVendorsYet")} hint={say("noVendorsHint")} asksToAct />}
          keyOf={({ agentId }) => agentId}
          columns={[
            [say("vendor"), summary, "main"],
            [say("status"), (vendor) => <VendorStatus of={vendor} />],
            [say("trial"), ({ trial }) => (trial ? <Badge value={trial.status} /> : "–"), "wide"],
            [say("earned"), ({ earned }) => figure(earned), "wide number"],
          ]}
        />
      </div>
    </>
  );
}
