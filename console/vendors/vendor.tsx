// A vendor, as the operator sees it.

import type { ReactNode } from "react";
import type { VendorView } from "../../src/view/shapes/index.js";
import { send, useRead } from "../lib/api.js";
import { linkTo } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import { agentTokens, say } from "../lib/words.js";
import { Heading, LoadedPage, Secret } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, CustomerField } from "../parts/forms.js";
import { CardFacts, Dossier, VendorStatus } from "./parts.js";

/** Each act names the card that its dialog has shown, so that the node refuses it if another has come. */
function Decision({ of: { agentId, name, status, proposal } }: { of: VendorView }): ReactNode {
  if (!useRights().mayDecide || !proposal) return null;
  const [address, about] = [{ vendor: `@${agentId}` }, { key: `@${agentId}`, title: name, note: agentId }];
  const approve = (form: Filled): Promise<unknown> => {
    const customers = [form.text("customer") ?? []].flat();
    return send("POST /vendors/{vendor}/approve", address, { proposal: proposal.number, customers });
  };
  const decline = (): Promise<unknown> =>
    send("POST /vendors/{vendor}/decline", address, { proposal: proposal.number });
  return (
    <>
      <Action label={say("approve")} look="primary" about={about} act={approve}>
        <CardFacts of={proposal.card} />
        <p>{say("approveVendorHint")}</p>
        <CustomerField />
      </Action>
      <Action label={say("deny")} tone="danger" about={about} act={decline}>
        <p>{say(status === "pending" ? "declineVendorHint" : "declineCardHint")}</p>
      </Action>
    </>
  );
}

function Shown({ of }: { of: VendorView }): ReactNode {
  const { agentId, name, invitedAs, earned } = of;
  const issue = async (): Promise<ReactNode> => {
    const { token } = await send("POST /tokens", {}, { vendor: `@${agentId}`, name });
    return <Secret text={token} hint={say("tokenMade")} />;
  };
  const note = (
    <>
      <VendorStatus of={of} />
      {invitedAs && <span>{`${say("invitedAs")}: ${invitedAs}`}</span>}
      <span>{`${say("earned")}: ${agentTokens(earned)}`}</span>
      <a href={linkTo(["peers", agentId])}>{say("openPeer")}</a>
    </>
  );
  return (
    <>
      <Heading title={name} note={note}>
        {useRights().mayDecide && (
          <Action label={say("issueToken")} verb={say("issue")} about={{ key: agentId, title: name }} act={issue}>
            <p>{say("vendorTokenHint")}</p>
          </Action>
        )}
      </Heading>
      <Dossier of={of} decision={<Decision of={of} />} />
    </>
  );
}

export function VendorPage({ id }: { id: string }): ReactNode {
  return (
    <LoadedPage of={useRead("GET /vendors/{vendor}", { vendor: `@${id}` })}>{(of) => <Shown of={of} />}</LoadedPage>
  );
}
