// Lists: their rows, their filters and their pages.

import type { UseQueryResult } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import type { Page } from "../../src/api/paging.js";
import { type Address, type Answer, type Refusal, type Route, useRead } from "../lib/api.js";
import { linkTo, setFilter, useLocation } from "../lib/location.js";
import { useCustomers, usePeers } from "../lib/session.js";
import { say, term } from "../lib/words.js";
import { Empty, Loaded } from "./basics.js";
import { useTurned } from "./turned.js";

const PAGE = 25;
const TYPING_MS = 250;

/** `wide` is left out on a phone, `number` is aligned as one, and `main` takes the room that is left. */
export type Column<Row> = [head: string, cell: (row: Row) => ReactNode, classes?: string];

interface TableProps<Row> {
  keyOf(row: Row): string;
  columns: (Column<Row> | false)[];
}

export function Table<Row>(props: TableProps<Row> & { rows: Row[] }): ReactNode {
  const columns = props.columns.filter((column) => column !== false);
  return (
    <table className="list">
      <thead>
        <tr>
          {columns.map(([head, , classes]) => (
            <th key={head} scope="col" className={classes}>
              {head}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {props.rows.map((row) => (
          <tr key={props.keyOf(row)}>
            {columns.map(([head, cell, classes]) => (
              <td key={head} className={classes}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** The URL has the cursor of each page so far, which is the way back. */
function useCursors(): string[] {
  return useLocation().query.page?.split(".") ?? [];
}

type ListRoute = { [Of in Route]: Answer<Of> extends Page<unknown> ? Of : never }[Route] & `GET ${string}`;

export function usePage<Of extends ListRoute>(route: Of, filter: Address<Of>): UseQueryResult<Answer<Of>, Refusal> {
  return useRead(route, { ...filter, limit: PAGE, cursor: useCursors().at(-1) });
}

interface PagedProps<Row> {
  of: UseQueryResult<Page<Row>, Refusal>;
  /** For a list that has nothing, with no filter on it. */
  empty: ReactNode;
}

export function Paged<Row>({ of, empty, children }: PagedProps<Row> & { children(rows: Row[]): ReactNode }): ReactNode {
  const [{ path, query }, cursors] = [useLocation(), useCursors()];
  const start = useTurned<HTMLParagraphElement>(cursors.length);
  const to = (pages: string[]): string => linkTo(path, { ...query, page: pages.join(".") });
  const none = (
    <Empty title={say("noMatch")} hint={say("noMatchHint")}>
      <a href={linkTo(path)}>{say("clearFilters")}</a>
    </Empty>
  );
  const isFilterWrong = /_(unknown|invalid)$/.test(of.error?.code ?? "") && Object.keys(query).length > 0;
  if (isFilterWrong) return none;
  return (
    <Loaded of={of}>
      {({ items, next }) => (
        <>
          {(next || cursors.length > 0) && (
            <p ref={start} className="unseen" tabIndex={-1}>
              {say("page", { number: cursors.length + 1 })}
            </p>
          )}
          {items.length > 0 ? children(items) : Object.keys(query).length > 0 ? none : empty}
          {(next || cursors.length > 0) && (
            <nav className="pages" aria-label={say("pages")}>
              {cursors.length > 0 && (
                <a className="button" href={to(cursors.slice(0, -1))}>
                  {say("previous")}
                </a>
              )}
              <span>{say("page", { number: cursors.length + 1 })}</span>
              {next && (
                <a
                  className="button"
                  aria-disabled={of.isPlaceholderData}
                  href={of.isPlaceholderData ? to(cursors) : to([...cursors, next])}
                >
                  {say("next")}
                </a>
              )}
            </nav>
          )}
        </>
      )}
    </Loaded>
  );
}

export function PagedTable<Row>({ of, empty, ...table }: PagedProps<Row> & TableProps<Row>): ReactNode {
  return (
    <Paged of={of} empty={empty}>
      {(rows) => <Table rows={rows} {...table} />}
    </Paged>
  );
}

type FilterProps = { name: string; label: string; of: (string | [value: string, label: string])[] };

export function Filter({ name, label, of }: FilterProps): ReactNode {
  const value = useLocation().query[name] ?? "";
  const choices = new Map(of.map((each) => (typeof each === "string" ? [each, term(each)] : each)));
  if (value && !choices.has(value)) choices.set(value, value);
  return (
    choices.size > 0 && (
      <select aria-label={label} value={value} onChange={({ target }) => setFilter({ [name]: target.value })}>
        <option value="">{say("any", { what: label })}</option>
        {[...choices].map(([each, text]) => (
          <option key={each} value={each}>
            {text}
          </option>
        ))}
      </select>
    )
  );
}

export function PeerFilter(): ReactNode {
  const peers = usePeers();
  return <Filter name="peer" label={say("peer")} of={peers.map(({ agentId, name }) => [`@${agentId}`, name])} />;
}

export function CustomerFilter(): ReactNode {
  return <Filter name="customer" label={say("customer")} of={useCustomers().map((id) => [id, id])} />;
}

export function Search({ name, label }: { name: string; label: string }): ReactNode {
  const value = useLocation().query[name] ?? "";
  const [typed, setTyped] = useState<string | null>(null);
  const [isComposing, setComposing] = useState(false);
  useEffect(() => {
    // Half a word in an input method is nothing to search for.
    if (typed === null || isComposing) return;
    const timer = setTimeout(() => {
      setFilter({ [name]: typed });
      setTyped(null);
    }, TYPING_MS);
    return () => clearTimeout(timer);
  }, [name, typed, isComposing]);
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      maxLength={200}
      value={typed ?? value}
      onChange={({ target }) => setTyped(target.value)}
      onCompositionStart={() => setComposing(true)}
      onCompositionEnd={() => setComposing(false)}
    />
  );
}

/** The URL has days. They begin and end in the reader's own zone. */
export function useDates(): { since?: string; until?: string } {
  const { since, until } = useLocation().query;
  const time = (day: string | undefined, clock: string): string | undefined =>
    day && (new Date(`${day}T${clock}`).toJSON() ?? day);
  return { since: time(since, "00:00:00"), until: time(until, "23:59:59.999") };
}

export function DateFilter(): ReactNode {
  const { query } = useLocation();
  return (["since", "until"] as const).map((name) => (
    <label key={name} className="date">
      {say(name)}
      <input
        type="date"
        max="9999-12-31"
        value={query[name] ?? ""}
        onChange={({ target }) => setFilter({ [name]: target.value })}
      />
    </label>
  ));
}
