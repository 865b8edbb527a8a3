// What the providers offer, with their prices and ratings.

import type { ReactNode } from "react";
import type { CatalogueEntry } from "../../src/view/shapes/index.js";
import { useRead } from "../lib/api.js";
import { linkTo, useLocation } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import { say } from "../lib/words.js";
import { Card, Empty, Heading, Loaded } from "../parts/basics.js";
import { CustomerFilter, Table } from "../parts/table.js";
import { Delegate } from "../tasks/delegate.js";
import { priceText } from "./prices.js";
import { recordOf, starsOf } from "./standing.js";

function Offers({ of, capability }: { of: CatalogueEntry[]; capability: string | null }): ReactNode {
  const { isOwner } = useRights();
  const summary = (offer: CatalogueEntry): ReactNode => (
    <>
      {isOwner ? <a href={linkTo(["peers", offer.agentId])}>{offer.agentName}</a> : <b>{offer.agentName}</b>}
      <small>{[offer.name !== capability && offer.name, offer.description].filter(Boolean).join(" · ")}</small>
      <small>{[offer.price && priceText(offer.price), recordOf(offer)].filter(Boolean).join(" · ")}</small>
    </>
  );
  return (
    <Card title={capability ?? say("inWords")} tools={<Delegate capability={capability} look="" />}>
      <Table
        rows={of}
        keyOf={({ agentId }) => agentId}
        columns={[
          [say("provider"), summary, "main wraps"],
          [say("rating"), starsOf, "number"],
          [say("score"), ({ score }) => score, "number"],
        ]}
      />
    </Card>
  );
}

export function CataloguePage(): ReactNode {
  const [{ customer }, { isOwner }] = [useLocation().query, useRights()];
  const listed = (offers: CatalogueEntry[]): ReactNode =>
    [...new Set(offers.map(({ capability }) => capability))].map((capability) => (
      <Offers
        key={capability ?? ""}
        capability={capability}
        of={offers.filter((each) => each.capability === capability)}
      />
    ));
  const empty = (
    <div className="card">
      <Empty title={say("noProviders")} hint={say(isOwner ? "noOffersHint" : "askOperator")} />
    </div>
  );
  return (
    <>
      <Heading title={say("catalogue")} note={say(isOwner && !customer ? "catalogueHint" : "ownCatalogueHint")}>
        <CustomerFilter />
      </Heading>
      <Loaded of={useRead("GET /catalogue", { customer })}>{(all) => (all.length > 0 ? listed(all) : empty)}</Loaded>
    </>
  );
}
