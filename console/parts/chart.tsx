// Bars over time. A screen reader gets the same figures as a table.

import { type ReactNode, useState } from "react";
import type { Period } from "../../src/view/shapes/index.js";
import { dateText, figure, say } from "../lib/words.js";
import { Card } from "./basics.js";

export type Series = [field: Exclude<keyof Period, "start">, label: string, tone: string];

/** The next of 1, 2, 4, 6, 8 and 10 times a power of ten. */
function ceilingOf(most: number): number {
  const power = 10 ** Math.floor(Math.log10(most));
  return power * ([1, 2, 4, 6, 8].find((each) => each * power >= most) ?? 10);
}

interface Props {
  title: string;
  periods: Period[];
  series: Series[];
  hourly: boolean;
  /** Side by side, for figures that make no sum. */
  apart?: boolean;
}

export function Chart({ title, periods, series, hourly, apart = false }: Props): ReactNode {
  const [pointed, setPointed] = useState<Period | null>(null);
  const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
  const heights = periods
    .map((period) => series.map(([field]) => period[field]))
    .map((values) => (apart ? Math.max(...values) : sum(values)));
  const top = Math.max(...heights) > 0 ? ceilingOf(Math.max(...heights)) : 0;
  const when = (period?: Period): string =>
    period
      ? dateText(period.start, hourly ? { hour: "2-digit", minute: "2-digit" } : { month: "short", day: "numeric" })
      : "";
  return (
    <Card title={title} tools={<span className="note">{pointed ? when(pointed) : say("inAll")}</span>}>
      <ul className="legend">
        {series.map(([field, label, tone]) => (
          <li key={field} className={tone}>
            {label} <b>{figure(pointed ? pointed[field] : sum(periods.map((period) => period[field])))}</b>
          </li>
        ))}
      </ul>
      <div className="chart" aria-hidden onPointerLeave={() => setPointed(null)}>
        <span>{top > 0 ? figure(top) : say("nothingInPeriod")}</span>
        <div className={apart ? "bars apart" : "bars"}>
          {periods.map((period) => (
            <div key={period.start} onPointerEnter={() => setPointed(period)}>
              {series.map(
                ([field, , tone]) =>
                  period[field] > 0 && (
                    <i key={field} className={tone} style={{ height: `${(100 * period[field]) / top}%` }} />
                  ),
              )}
            </div>
          ))}
        </div>
        <footer>
          <span>{when(periods[0])}</span>
          <span>{when(periods.at(-1))}</span>
        </footer>
      </div>
      <div className="unseen">
        <table>
          <thead>
            <tr>
              <th>{say("time")}</th>
              {series.map(([field, label]) => (
                <th key={field}>{label}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {periods.map((period) => (
              <tr key={period.start}>
                <th scope="row">{when(period)}</th>
                {series.map(([field]) => (
                  <td key={field}>{figure(period[field])}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Card>
  );
}
