// A run's lists. One at a time is open, and shows a page of its items.

import type { ReactNode } from "react";
import type { ItemView, RunLine, StepView } from "../../src/view/shapes/index.js";
import { setFilter, useLocation } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import { figure, say, term } from "../lib/words.js";
import { Badge, Card, stateOf } from "../parts/basics.js";
import { Plain } from "../parts/content.js";
import { Filter } from "../parts/table.js";
import { anchorOf, doneOf, exceptionsOf, ListBar, StepName } from "./progress.js";
import { AnswerItem, Exchange } from "./questions.js";
import { RepeatItem, RetryItems } from "./retry.js";
import { isAsking } from "./steps.js";
import { SupplyItem } from "./supply.js";

const PAGE = 25;

type Listing = StepView & { list: NonNullable<StepView["list"]> };
type Props = { run: RunLine; step: Listing };

/** The failed ones first, then those that wait for a person, and the rest in the list's order. */
const rankOf = ({ status, waitingFor }: ItemView): number => (status === "failed" ? 0 : waitingFor ? 1 : 2);

function Item({ run, step, item }: Props & { item: ItemView }): ReactNode {
  const { mayAct } = useRights();
  return (
    <li>
      <div className="row spread">
        <div className="row">
          <StepName step={item} />
          <bdi>{item.label}</bdi>
          <Badge value={stateOf(item)} />
          <small>{item.byHand ? say("byHand") : item.agentName}</small>
        </div>
        <div className="row">
          {mayAct && isAsking(item) && <AnswerItem run={run} step={item} />}
          <RetryItems run={run} list={step} item={item} />
          <SupplyItem run={run} list={step} item={item} />
          <RepeatItem run={run} list={step} item={item} />
        </div>
      </div>
      <Exchange step={item} />
      {item.error && (
        <div className="bad error">
          <Plain of={item.error.message} most={300} />
        </div>
      )}
    </li>
  );
}

function Items({ run, step }: Props): ReactNode {
  const { items: wanted, page: asked } = useLocation().query;
  const { items } = step.list;
  const counts = new Map<string, number>();
  for (const state of items.map(stateOf)) counts.set(state, (counts.get(state) ?? 0) + 1);
  if (wanted && !counts.has(wanted)) counts.set(wanted, 0);
  const shown = items.filter((item) => !wanted || stateOf(item) === wanted).sort((a, b) => rankOf(a) - rankOf(b));
  const last = Math.max(Math.ceil(shown.length / PAGE), 1);
  // Items leave a filter as the run goes on, so a page may be no more.
  const page = Math.min(Math.max(Math.trunc(Number(asked)) || 1, 1), last);
  const turn = (label: string, to: number): ReactNode => (
    <button type="button" disabled={to < 1 || to > last} onClick={() => setFilter({ page: to })}>
      {label}
    </button>
  );
  return (
    <>
      <div className="row spread">
        <Filter
          name="items"
          label={say("status")}
          of={[...counts].map(([state, count]) => [state, `${term(state)} (${figure(count)})`])}
        />
        {last > 1 && (
          <nav className="pages" aria-label={say("pages")}>
            {turn(say("previous"), page - 1)}
            <span>{say("pageOfItems", { number: page, last })}</span>
            {turn(say("next"), page + 1)}
          </nav>
        )}
      </div>
      {shown.length === 0 && <p className="note">{say("noMatch")}</p>}
      <ul className="items">
        {shown.slice((page - 1) * PAGE, page * PAGE).map((item) => (
          <Item key={item.stepId} run={run} step={step} item={item} />
        ))}
      </ul>
    </>
  );
}

function List({ run, step }: Props): ReactNode {
  const { stepId, list } = step;
  const isOpen = useLocation().query.list === stepId;
  return (
    <div id={anchorOf(stepId)} className="stack listing">
      <div className="row spread">
        <div className="row">
          <button
            type="button"
            className="quiet discloses"
            aria-expanded={isOpen}
            onClick={() => setFilter({ list: isOpen ? null : stepId, items: null })}
          >
            {stepId}
          </button>
          <ListBar list={list} />
          <span className="note">{[say("itemsDone", { done: doneOf(list) }), ...exceptionsOf(list)].join(" · ")}</span>
        </div>
        <RetryItems run={run} list={step} />
      </div>
      {isOpen && <Items run={run} step={step} />}
    </div>
  );
}

export function Lists({ run }: { run: RunLine }): ReactNode {
  const lists = run.steps.filter((step): step is Listing => Boolean(step.list?.count));
  return (
    lists.length > 0 && (
      <Card title={say("listItems")}>
        {lists.map((step) => (
          <List key={step.stepId} run={run} step={step} />
        ))}
      </Card>
    )
  );
}
