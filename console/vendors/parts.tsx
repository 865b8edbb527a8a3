// What the operator and the vendor itself are both shown of a vendor.

import type { ReactNode } from "react";
import type { VendorCard, VendorView } from "../../src/view/shapes/index.js";
import { figure, percent, say } from "../lib/words.js";
import { Badge, Card, Facts } from "../parts/basics.js";
import { Content, Plain } from "../parts/content.js";
import { CapabilityList } from "../parts/particulars.js";
import { PriceList } from "../peers/prices.js";
import { Standings } from "../peers/standing.js";

const LOOKS = { pending: "open", active: "ok", paused: "inactive", declined: "denied", blocked: "blocked" };

export function VendorStatus({ of: { status } }: { of: VendorView }): ReactNode {
  return <Badge value={LOOKS[status]}>{say(`vendor_${status}`)}</Badge>;
}

export function CardFacts({ of }: { of: VendorCard }): ReactNode {
  return (
    <Facts
      of={[
        [say("name"), of.name],
        [say("ownerName"), of.ownerName],
        [say("contact"), of.contact],
        [say("about"), of.description],
        ["URL", of.url],
        [say("email"), [of.email ?? [], of.allowedAddresses].flat().join("\n")],
        [say("tokenUrl"), of.tokenUrl],
        [say("rate"), of.ratePerKToken !== null && figure(of.ratePerKToken)],
        [say("margin"), of.profitMargin !== null && percent(of.profitMargin)],
        [say("cardPrice"), of.prices.length > 0 && <PriceList of={of.prices} />],
        [say("capabilities"), of.capabilities.length > 0 && <CapabilityList of={of.capabilities} />],
      ]}
    />
  );
}

function Trial({ of }: { of: NonNullable<VendorView["trial"]> }): ReactNode {
  return (
    <Card title={say("trial")} tools={<Badge value={of.status} />}>
      <Facts
        of={[
          [say("capability"), of.capability],
          [say("input"), of.input !== null && <Plain of={of.input} code />],
          [say("result"), of.result && <Content text={of.result} format="text" start="raw" />],
          [say("reason"), of.error?.message],
        ]}
      />
    </Card>
  );
}

/** `decision` stands beside the card that waits, and `children` below the cards. */
export function Dossier(props: { of: VendorView; decision?: ReactNode; children?: ReactNode }): ReactNode {
  const { status, card, proposal, trial, prices, standings } = props.of;
  return (
    <div className="columns">
      <div className="stack">
        {proposal && (
          <Card title={say("proposedCard")} tools={props.decision}>
            <CardFacts of={proposal.card} />
          </Card>
        )}
        {props.children}
        {status !== "pending" && (
          <Card title={say("itsCard")}>
            <CardFacts of={card} />
          </Card>
        )}
      </div>
      <div className="stack">
        {prices.length > 0 && (
          <Card title={say("prices")}>
            <PriceList of={prices} />
          </Card>
        )}
        <Standings of={standings} />
        {trial && <Trial of={trial} />}
      </div>
    </div>
  );
}
