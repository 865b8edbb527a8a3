import type { ReactNode } from "react";
import { useRead } from "../lib/api.js";
import { linkTo } from "../lib/location.js";
import { say } from "../lib/words.js";
import { Loaded } from "../parts/basics.js";
import { Table } from "../parts/table.js";
import { Delegate } from "../tasks/delegate.js";

/** The peers whose skills fit a task, the best first. */
export function Matches({ task }: { task: string }): ReactNode {
  return (
    <Loaded of={useRead("GET /matches", { task })}>
      {(found) =>
        found.length === 0 ? (
          <p className="note">{say("nobodyFits")}</p>
        ) : (
          <Table
            rows={found}
            keyOf={({ agentId }) => agentId}
            columns={[
              [
                say("peer"),
                ({ agentId, name, why }) => (
                  <>
                    <a href={linkTo(["peers", agentId])}>{name}</a>
                    <small>{why}</small>
                  </>
                ),
                "main wraps",
              ],
              [say("action"), ({ agentId }) => <Delegate to={agentId} look="" />, "number"],
            ]}
          />
        )
      }
    </Loaded>
  );
}
