import type { ReactNode } from "react";
import type { RatedPeer } from "../../src/view/shapes/index.js";
import { linkTo, useLocation } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import { duration, percent, say, signed, term } from "../lib/words.js";
import { Badge, Empty, Heading } from "../parts/basics.js";
import { PagedTable, Search, usePage } from "../parts/table.js";
import { Pairing } from "./add.js";
import { Matches } from "./find.js";
import { AddCaller, LoadRegistry } from "./others.js";

function summary({ agentId, name, skills, capabilities, description }: RatedPeer): ReactNode {
  return (
    <>
      <a href={linkTo(["peers", agentId])}>{name}</a>
      <small>{[...capabilities.map((each) => each.capability_id), ...skills].join(", ") || description}</small>
    </>
  );
}

function health({ standing }: RatedPeer): ReactNode {
  return (
    <div className="row">
      <Badge value={standing.health} />
      {standing.restingUntil && <Badge value="resting" />}
    </div>
  );
}

export function PeersPage(): ReactNode {
  const peers = usePage("GET /peers", {});
  const [{ mayDecide }, task] = [useRights(), useLocation().query.task?.trim()];
  const hasCustomers = peers.data?.items.some(({ customers }) => customers.length > 0) ?? false;
  return (
    <>
      <Heading title={say("peers")}>
        {mayDecide && <LoadRegistry />}
        {mayDecide && <AddCaller />}
        <Pairing />
      </Heading>
      <search className="filters">
        <Search name="task" label={say("findPeer")} />
      </search>
      <div className="card">
        {task ? (
          <Matches task={task} />
        ) : (
          <PagedTable
            of={peers}
            empty={<Empty title={say("noPeers")} hint={say("noPeersHint")} asksToAct />}
            keyOf={({ agentId }) => agentId}
            columns={[
              [say("peer"), summary, "main"],
              [say("health"), health],
              [say("successRate"), ({ standing }) => percent(standing.successRate), "number"],
              [say("latency"), ({ standing }) => duration(standing.latencySeconds), "wide number"],
              [say("net"), ({ standing }) => signed(standing.net), "wide number"],
              [say("trust"), ({ trustLevel }) => term(trustLevel), "wide"],
              hasCustomers && [say("customers"), ({ customers }) => customers.join(", ") || "–", "wide wraps"],
            ]}
          />
        )}
      </div>
    </>
  );
}
