// A plan's steps, as they are shown before anything is sent.

import type { ReactNode } from "react";
import type { PlanView } from "../../src/view/shapes/index.js";
import { figure, say, term } from "../lib/words.js";
import { Facts } from "../parts/basics.js";
import { Plain } from "../parts/content.js";
import { Table } from "../parts/table.js";

type PlannedStep = PlanView["steps"][number];

const SHORT_TEXT = 400;

/** The items themselves, or the reference that will give them. */
function itemsOf(forEach: PlannedStep["forEach"]): ReactNode {
  if (!Array.isArray(forEach)) return forEach !== null && <code>{String(forEach)}</code>;
  return (
    <>
      {say("itemCount", { count: figure(forEach.length) })}
      <Plain of={JSON.stringify(forEach)} code most={SHORT_TEXT} />
    </>
  );
}

function work({ stepId, capability, description, input, forEach, condition, filesFrom }: PlannedStep): ReactNode {
  return (
    <>
      <b>{stepId}</b> {capability && <code>{capability}</code>}
      {description && <Plain of={description} most={SHORT_TEXT} />}
      <Facts
        of={[
          [say("forEachOf"), itemsOf(forEach)],
          [say("onlyIf"), condition !== null && <code>{condition}</code>],
          [say("filesFrom"), filesFrom.map((from) => (from === "run" ? say("attachedFiles") : from)).join(", ")],
        ]}
      />
      {input !== null && <Plain of={input} code most={SHORT_TEXT} />}
    </>
  );
}

export function PlanSteps({ of }: { of: PlannedStep[] }): ReactNode {
  return (
    <Table
      rows={of}
      keyOf={({ stepId }) => stepId}
      columns={[
        [say("step"), work, "wraps"],
        [say("after"), ({ needs }) => needs.join(", ") || "–", "wide"],
        [say("agent"), ({ agents, asks }) => (asks ? term(`asks_${asks}`) : agents.join(", ")), "wraps"],
      ]}
    />
  );
}
