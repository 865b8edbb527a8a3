// The small parts that every page is made of.

import type { UseQueryResult } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import type { Place } from "../../src/catalogue/console-places.js";
import type { Refusal } from "../lib/api.js";
import { linkTo, useLocation } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import { dateText, inReadersWords, say, term } from "../lib/words.js";

const TONES: Record<string, string[]> = {
  good: ["completed", "approved", "ok", "signature", "key", "dkim", "earn"],
  bad: ["failed", "timeout", "rejected", "blocked", "failing", "unreachable", "denied", "unreadable", "none"],
  warn: [
    "owner",
    "unstarted",
    "input",
    "unanswered",
    "resting",
    "disputed",
    "partial",
    "address",
    "ask",
    "open",
    "unknown",
    "inactive",
    "queued",
  ],
  busy: ["dispatched", "running", "pairing", "sending"],
  skipped: ["skipped"],
};

export function toneOf(value: string): string {
  return Object.keys(TONES).find((tone) => TONES[tone]?.includes(value)) ?? "plain";
}

export function Badge({ value, children }: { value: string; children?: ReactNode }): ReactNode {
  return <span className={`badge ${toneOf(value)}`}>{children ?? term(value)}</span>;
}

const ENDS = ["completed", "failed", "timeout", "rejected", "cancelled"];

type Progress = { status: string; waitingFor: string | null; partial?: boolean };

/** What it waits for says more than its status, while it has not ended. */
export function stateOf({ status, waitingFor, partial }: Progress): string {
  if (ENDS.includes(status)) return partial && status === "completed" ? "partial" : status;
  if (status === "ready" && waitingFor) return "unstarted";
  if (waitingFor === "answer") return "unanswered";
  return waitingFor ?? status;
}

export function Time({ of, exact = false }: { of: string | null; exact?: boolean }): ReactNode {
  if (of === null) return "–";
  const [date, now] = [new Date(of), new Date()];
  const text = dateText(of, {
    ...(date.getFullYear() !== now.getFullYear() && { year: "numeric" }),
    ...(date.toDateString() !== now.toDateString() && { month: "short", day: "numeric" }),
    hour: "2-digit",
    minute: "2-digit",
    second: exact ? "2-digit" : undefined,
  });
  return (
    <time dateTime={of} title={dateText(of, { dateStyle: "full", timeStyle: "long" })}>
      {text}
    </time>
  );
}

type HeadingProps = { title: string; note?: ReactNode; children?: ReactNode };

export function Heading({ title, note, children }: HeadingProps): ReactNode {
  useEffect(() => {
    document.title = `${title} · Errandry`;
  }, [title]);
  return (
    <header className="heading">
      <div>
        <h1>{title}</h1>
        {note && <div className="note row">{note}</div>}
      </div>
      <div className="row">{children}</div>
    </header>
  );
}

export function Card({ title, tools, children }: { title: string; tools?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <section className="card">
      <header>
        <h2>{title}</h2>
        {tools && <div className="row">{tools}</div>}
      </header>
      {children}
    </section>
  );
}

/** One whose value is empty is left out. */
export function Facts({ of }: { of: [label: string, value: ReactNode][] }): ReactNode {
  return (
    <dl className="facts">
      {of
        .filter(([, value]) => value || value === 0)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Tiles({ of }: { of: [label: string, value: string, note?: string][] }): ReactNode {
  return (
    <dl className="tiles">
      {of.map(([label, value, note]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>
            {value} {note && <small>{note}</small>}
          </dd>
        </div>
      ))}
    </dl>
  );
}

interface EmptyProps {
  title: string;
  hint: string;
  /** The hint is of no use to a token that can only read. */
  asksToAct?: boolean;
  children?: ReactNode;
}

export function Empty({ title, hint, asksToAct = false, children }: EmptyProps): ReactNode {
  const { mayAct } = useRights();
  return (
    <div className="empty">
      <strong>{title}</strong>
      <p>{asksToAct && !mayAct ? say("watchHint") : hint}</p>
      {children && <div className="row">{children}</div>}
    </div>
  );
}

type Said = { message: string; remedy?: string | null; place?: Place };

type NoticeProps = { of: Said | null; tone?: string; children?: ReactNode };

/** To the page on which a remedy is carried out, for whoever may go there. */
function PlaceLink({ to: { path, name } }: { to: Place }): ReactNode {
  const [{ isOwner }, here] = [useRights(), useLocation().path];
  if (!isOwner || path.every((segment, index) => segment === here[index])) return null;
  return <a href={linkTo(path)}>{say("goToPage", { page: inReadersWords(name) })}</a>;
}

export function Notice({ of, tone = "bad", children }: NoticeProps): ReactNode {
  return (
    of && (
      <div className={`notice ${tone}`} role={of instanceof Error ? "alert" : undefined}>
        <div>
          <strong>{of.message}</strong>
          {of.remedy && <p>{of.remedy}</p>}
        </div>
        {children || (of.place && <PlaceLink to={of.place} />)}
      </div>
    )
  );
}

export function Warnings({ of }: { of: Said[] }): ReactNode {
  return [...new Map(of.map((each) => [each.message, each]))].map(([key, each]) => (
    <Notice key={key} of={each} tone="warn" />
  ));
}

/** What an act shows in its form's place, if its answer has warnings. */
export function warned({ warnings = [] }: { warnings?: Said[] }): ReactNode {
  return warnings.length > 0 && <Warnings of={warnings} />;
}

interface LoadedProps<Data> {
  of: UseQueryResult<Data, Refusal>;
  children(data: Data): ReactNode;
}

/** What was read stays on the screen if reading it again fails. The frame says when the node cannot be reached. */
export function Loaded<Data>({ of: { data, error }, children }: LoadedProps<Data>): ReactNode {
  if (data === undefined) return error ? <Notice of={error} /> : <p className="loading">{say("loading")}</p>;
  return (
    <>
      <Notice of={error?.code === "offline" ? null : error} />
      {children(data)}
    </>
  );
}

export function NoPage(): ReactNode {
  return (
    <>
      <Heading title={say("noPage")} />
      <p>{say("noPageHint")}</p>
    </>
  );
}

/** A page about one thing, which may not exist. */
export function LoadedPage<Data>(props: LoadedProps<Data>): ReactNode {
  return /_unknown$|^id_invalid$/.test(props.of.error?.code ?? "") ? <NoPage /> : <Loaded {...props} />;
}

/** One of a few views of the same thing. */
export function Switch<Value extends string>(props: {
  of: [NoInfer<Value>, label: string][];
  value: Value;
  onChange(value: NoInfer<Value>): void;
}): ReactNode {
  return (
    <span className="switch">
      {props.of.map(([value, label]) => (
        <button key={value} type="button" aria-pressed={value === props.value} onClick={() => props.onChange(value)}>
          {label}
        </button>
      ))}
    </span>
  );
}

/** A browser has a clipboard only on HTTPS and on loopback. */
export function Copy({ text }: { text: string }): ReactNode {
  const [copied, setCopied] = useState<string | null>(null);
  return (
    navigator.clipboard && (
      <button type="button" onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(text))}>
        {say(copied === text ? "copied" : "copy")}
      </button>
    )
  );
}

export function Secret({ text, hint }: { text: string; hint: string }): ReactNode {
  return (
    <>
      <p>{hint}</p>
      <pre className="secret">{text}</pre>
      <div>
        <Copy text={text} />
      </div>
    </>
  );
}
