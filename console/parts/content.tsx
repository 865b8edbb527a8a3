// What a peer wrote: text, Markdown or JSON.

import { Component, lazy, type ReactNode, Suspense, useState } from "react";
import type { Json } from "../../src/base/json/json.js";
import { say } from "../lib/words.js";
import { Copy, Switch } from "./basics.js";

const Markdown = lazy(() => import("./markdown.js"));

/** Beyond these, laying it out could freeze the page. */
const MAX_RENDERED_LENGTH = 100_000;
const MAX_MARKS = 5000;
const SHOWN_AT_FIRST = 20_000;

/** Shows its fallback where its children fail, as they may on text that is nested thousands deep. */
export class Guarded extends Component<{ fallback: ReactNode; children: ReactNode }, { hasFailed: boolean }> {
  override state = { hasFailed: false };

  static getDerivedStateFromError(): { hasFailed: boolean } {
    return { hasFailed: true };
  }

  override render(): ReactNode {
    const { fallback, children } = this.props;
    return this.state.hasFailed ? fallback : children;
  }
}

type PlainProps = { of: Json; code?: boolean; most?: number };

/** Exactly as it is. A value is shown as JSON. */
export function Plain({ of, code = typeof of !== "string", most = SHOWN_AT_FIRST }: PlainProps): ReactNode {
  const [isWhole, setWhole] = useState(false);
  const text = typeof of === "string" ? of : JSON.stringify(of, null, 2);
  const isCut = !isWhole && text.length > most;
  return (
    <div>
      <div className={code ? "verbatim code" : "verbatim"}>{isCut ? `${text.slice(0, most)}…` : text}</div>
      {isCut && (
        <button type="button" className="quiet" onClick={() => setWhole(true)}>
          {say("showAll", { count: text.length })}
        </button>
      )}
    </div>
  );
}

function Tree({ of }: { of: Json }): ReactNode {
  if (typeof of !== "object" || of === null) return <span className="verbatim">{String(of ?? "–")}</span>;
  const entries = Object.entries(of);
  if (entries.length === 0) return "–";
  if (Array.isArray(of)) {
    return (
      <ul className="tree">
        {entries.map(([index, each]) => (
          <li key={index}>
            <Tree of={each} />
          </li>
        ))}
      </ul>
    );
  }
  return (
    <dl className="tree">
      {entries.map(([name, each]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>
            <Tree of={each} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

function jsonIn(text: string): Json | undefined {
  try {
    return JSON.parse(text, (_key, value) => {
      if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) throw new RangeError("rounded");
      return value;
    });
  } catch {
    return undefined;
  }
}

export function Readable({ text, format }: { text: string; format: string }): ReactNode {
  const plain = <Plain of={text} />;
  if (text.length > MAX_RENDERED_LENGTH || (text.match(/[[*_>~]/g)?.length ?? 0) > MAX_MARKS) return plain;
  const value = format === "json" ? jsonIn(text) : undefined;
  return (
    <Guarded fallback={plain}>
      <Suspense fallback={plain}>{value === undefined ? <Markdown text={text} /> : <Tree of={value} />}</Suspense>
    </Guarded>
  );
}

export type View = "readable" | "raw";

export function ViewSwitch(props: { value: View; onChange(view: View): void }): ReactNode {
  return (
    <Switch
      of={[
        ["readable", say("readable")],
        ["raw", say("raw")],
      ]}
      {...props}
    />
  );
}

type ContentProps = { text: string; format: string; start?: View };

/** Markdown can hide text, so whoever must judge all of it starts with `raw`. */
export function Content({ text, format, start = "readable" }: ContentProps): ReactNode {
  const [view, setView] = useState(start);
  return (
    <div className="content">
      <div className="row">
        <ViewSwitch value={view} onChange={setView} />
        <Copy text={text} />
      </div>
      {view === "raw" ? <Plain of={text} code /> : <Readable text={text} format={format} />}
    </div>
  );
}
