// When each step ran, as bars on one axis.

import { type ReactNode, useEffect, useState } from "react";
import type { RunLine, StepView } from "../../src/view/shapes/index.js";
import { duration, term } from "../lib/words.js";
import { stateOf, toneOf } from "../parts/basics.js";
import { StepName } from "./progress.js";

const TICK_MS = 500;

function useNow(isTicking: boolean): number {
  const [nowMs, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = isTicking ? setInterval(() => setNow(Date.now()), TICK_MS) : undefined;
    return () => clearInterval(timer);
  }, [isTicking]);
  return nowMs;
}

export function Times({ run: { steps, createdAt, endedAt } }: { run: RunLine }): ReactNode {
  const nowMs = useNow(endedAt === null);
  const startMs = Date.parse(createdAt);
  // The browser's clock may be behind the node's.
  const known = steps.map((step) => Date.parse(step.endedAt ?? step.startedAt ?? createdAt));
  const endMs = Math.max(endedAt ? Date.parse(endedAt) : nowMs, ...known, startMs + 1);
  const share = (ms: number): string => `${(100 * ms) / (endMs - startMs)}%`;
  const row = (step: StepView): ReactNode => {
    const { stepId, startedAt } = step;
    const [fromMs, toMs] = [startedAt ? Date.parse(startedAt) : null, step.endedAt ? Date.parse(step.endedAt) : endMs];
    return (
      <li key={stepId}>
        <StepName step={step} />
        <div>
          {fromMs !== null && (
            <i
              className={toneOf(stateOf(step))}
              style={{ left: share(fromMs - startMs), width: share(toMs - fromMs) }}
            />
          )}
        </div>
        <small>{fromMs === null ? term(stateOf(step)) : duration((toMs - fromMs) / 1000)}</small>
      </li>
    );
  };
  return (
    <ul className="times">
      {steps.map(row)}
      <li aria-hidden>
        <span />
        <footer>
          <small>0</small>
          <small>{duration((endMs - startMs) / 1000)}</small>
        </footer>
      </li>
    </ul>
  );
}
