import type { ReactNode } from "react";
import { setFilter, useLocation } from "../lib/location.js";
import { say } from "../lib/words.js";
import { Empty, Heading, Switch } from "../parts/basics.js";
import { Paged, usePage } from "../parts/table.js";
import { ApprovalCards } from "./card.js";

export function ApprovalsPage(): ReactNode {
  const { all = "" } = useLocation().query;
  const empty = (
    <div className="card">
      <Empty title={say("noApprovals")} hint={say("noApprovalsHint")} />
    </div>
  );
  return (
    <>
      <Heading title={say("approvals")}>
        <Switch
          of={[
            ["", say("waiting")],
            ["true", say("decidedToo")],
          ]}
          value={all}
          onChange={(value) => setFilter({ all: value })}
        />
      </Heading>
      <Paged of={usePage("GET /approvals", { all: all === "true" })} empty={empty}>
        {(rows) => <ApprovalCards of={rows} />}
      </Paged>
    </>
  );
}
