import type { ReactNode } from "react";
import type { StandingView } from "../../src/view/shapes/index.js";
import { duration, figure, say } from "../lib/words.js";
import { Card } from "../parts/basics.js";
import { Table } from "../parts/table.js";

export const starsOf = ({ stars, ratings: count }: StandingView): string =>
  stars === null ? "–" : say("starsOf", { stars: figure(stars), count });

export function recordOf({ completed, tasks, seconds }: StandingView): string {
  if (tasks === 0) return say("noRecord");
  return [say("completedOf", { completed, tasks }), seconds !== null && duration(seconds)].filter(Boolean).join(" · ");
}

function summary(standing: StandingView): ReactNode {
  return (
    <>
      <span>{standing.capability ?? say("inWords")}</span>
      <small>{recordOf(standing)}</small>
    </>
  );
}

export function Standings({ of }: { of: StandingView[] }): ReactNode {
  return (
    of.length > 0 && (
      <Card title={say("standing")}>
        <Table
          rows={of}
          keyOf={({ capability }) => capability ?? ""}
          columns={[
            [say("work"), summary, "main wraps"],
            [say("rating"), starsOf, "number"],
            [say("score"), ({ score }) => score, "number"],
          ]}
        />
      </Card>
    )
  );
}
