import type { ReactNode } from "react";
import type { StatusView } from "../../src/view/shapes/index.js";
import { useRead } from "../lib/api.js";
import { setFilter, useLocation } from "../lib/location.js";
import { figure, say, term } from "../lib/words.js";
import { Empty, Heading, Loaded, Switch, Tiles } from "../parts/basics.js";
import { Chart, type Series } from "../parts/chart.js";
import { Pairing } from "../peers/add.js";
import { Delegate } from "../tasks/delegate.js";
import { LatestTasks } from "../tasks/table.js";
import { Attention } from "./attention.js";

const HOUR_MS = 3_600_000;

/** The periods start on the reader's own hour or midnight, and the last is the present one. */
function sinceOf(days: number): string {
  const now = new Date();
  const latestMs = days === 1 ? now.setMinutes(0, 0, 0) : now.setHours(0, 0, 0, 0);
  return new Date(latestMs - (days === 1 ? 23 : 24 * (days - 1)) * HOUR_MS).toISOString();
}

function Activity(): ReactNode {
  const ranges: [string, string][] = [
    ["1", say("hours24")],
    ...["7", "30", "90"].map((count): [string, string] => [count, say("days", { count })]),
  ];
  const { days: asked } = useLocation().query;
  const days = ranges.find(([each]) => each === asked)?.[0] ?? "7";
  const hourly = days === "1";
  const charts: [title: string, series: Series[], apart?: boolean][] = [
    [
      say("tasks"),
      [
        ["sent", say("sent"), "busy"],
        ["received", say("received"), "brand"],
      ],
    ],
    [
      say("outcomes"),
      [
        ["completed", term("completed"), "good"],
        ["failed", term("failed"), "bad"],
        ["cancelled", term("cancelled"), "plain"],
        ["open", say("underWay"), "busy"],
      ],
    ],
    [
      say("money"),
      [
        ["spent", term("spend"), "warn"],
        ["earned", term("earn"), "brand"],
      ],
      true,
    ],
  ];
  return (
    <section className="stack">
      <div className="row spread">
        <h2>{say("activity")}</h2>
        <Switch of={ranges} value={days} onChange={(value) => setFilter({ days: value })} />
      </div>
      <Loaded of={useRead("GET /activity", { since: sinceOf(Number(days)), step: hourly ? "hour" : "day" })}>
        {(periods) => (
          <div className="charts">
            {charts.map(([title, series, apart]) => (
              <Chart key={title} title={title} series={series} periods={periods} hourly={hourly} apart={apart} />
            ))}
          </div>
        )}
      </Loaded>
    </section>
  );
}

function Shown({ status }: { status: StatusView }): ReactNode {
  const { available, held, openTasks, peers, mail, url } = status;
  return (
    <>
      <Heading title={say("overview")} note={[mail?.address, url].filter(Boolean).join(" · ")}>
        {peers > 0 && <Delegate />}
      </Heading>
      <Attention status={status} />
      {peers === 0 && (
        <div className="card">
          <Empty title={say("noPeers")} hint={say("noPeersHint")} asksToAct>
            <Pairing />
          </Empty>
        </div>
      )}
      <Tiles
        of={[
          [say("availableIn"), figure(available)],
          [say("held"), figure(held)],
          [say("openSent"), figure(openTasks.requester)],
          [say("openReceived"), figure(openTasks.provider)],
        ]}
      />
      <Activity />
      <LatestTasks />
    </>
  );
}

export function OverviewPage(): ReactNode {
  return <Loaded of={useRead("GET /status", {})}>{(status) => <Shown status={status} />}</Loaded>;
}
