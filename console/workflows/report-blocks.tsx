// The blocks of a report's outline. The node has read the Markdown, so every string here is plain text.

import { createContext, Fragment, type ReactNode, useContext } from "react";
import type { Block, Item, Marked, Span, Table } from "../../src/view/shapes/index.js";
import { Notice } from "../parts/basics.js";
import { Outside } from "../parts/outside.js";

const TAGS = { strong: "b", emphasis: "em", struck: "del" } as const;
/** The page has the first two levels, and the report's sections the third. */
const SUBHEADINGS = ["h4", "h5", "h6"] as const;
/** A longer cell may wrap. */
const MAX_BRIEF_LENGTH = 30;

/** The pictures' `data:` URLs, by their hashes. */
export const PictureUrls = createContext<ReadonlyMap<string, string | null>>(new Map());

/** Nothing in a report is ever reordered, so its index is its key. */
function each<Part>(parts: Part[], show: (part: Part, index: number) => ReactNode): ReactNode {
  return Object.entries(parts).map(([key, part]) => <Fragment key={key}>{show(part, Number(key))}</Fragment>);
}

function Picture({ sha256, alt }: { sha256: string; alt: string }): ReactNode {
  const url = useContext(PictureUrls).get(sha256);
  return url ? <img src={url} alt={alt} /> : <span className="note">{alt}</span>;
}

function spanOf(span: Span): ReactNode {
  if (typeof span === "string") return span;
  switch (span.kind) {
    case "code":
      return <code>{span.text}</code>;
    case "cite":
      return <sup>[{span.number}]</sup>;
    case "picture":
      return <Picture sha256={span.sha256} alt={span.alt} />;
    case "link": {
      // Outside can tell that a link's words are its address only if it gets them as a string.
      const [first, second] = span.spans;
      return <Outside to={span.url}>{typeof first === "string" && !second ? first : each(span.spans, spanOf)}</Outside>;
    }
    default: {
      const Tag = TAGS[span.kind];
      return <Tag>{each(span.spans, spanOf)}</Tag>;
    }
  }
}

const textOf = ({ text, spans }: Marked): ReactNode => (spans ? each(spans, spanOf) : text);

function List({ items, start }: { items: Item[]; start?: number }): ReactNode {
  const entries = each(items, (item) => (
    <li>
      {item.lead && <b>{item.lead} </b>}
      <span className="verbatim">{textOf(item)}</span>
      {item.cites.length > 0 && <sup>[{item.cites.join(", ")}]</sup>}
      <List items={item.items} />
      <Blocks of={item.blocks ?? []} />
    </li>
  ));
  return items.length > 0 && (start === undefined ? <ul>{entries}</ul> : <ol start={start}>{entries}</ol>);
}

function Grid({ rows, spans, align, hasTotal }: Table): ReactNode {
  const row = (Cell: "th" | "td", line: number): ReactNode => (
    <tr>
      {each(rows[line] ?? [], (text, column) => (
        <Cell className={`${align[column]}${text.length > MAX_BRIEF_LENGTH ? " long" : ""}`}>
          {textOf({ text, spans: spans?.[line]?.[column] })}
        </Cell>
      ))}
    </tr>
  );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which a keyboard must be able to do
    <div className="scrolls" tabIndex={0}>
      <table className={hasTotal ? "totalled" : undefined}>
        <thead>{row("th", 0)}</thead>
        <tbody>{each(rows.slice(1), (_cells, index) => row("td", index + 1))}</tbody>
      </table>
    </div>
  );
}

function blockOf(block: Block): ReactNode {
  switch (block.kind) {
    case "title":
      return null;
    case "heading":
      return <h3>{block.text}</h3>;
    case "subheading": {
      const Tag = SUBHEADINGS[block.level - 3] ?? "h6";
      return <Tag>{textOf(block)}</Tag>;
    }
    case "warning":
      return <Notice of={{ message: block.text }} tone="warn" />;
    case "list":
      return <List items={block.items} start={block.start} />;
    case "quote":
      return (
        <blockquote>
          <Blocks of={block.blocks} />
        </blockquote>
      );
    case "code":
      return <pre>{block.text}</pre>;
    case "rule":
      return <hr />;
    case "sources":
      return (
        <ol>
          {block.sources.map(({ number, caption, location }) => (
            <li key={number}>
              {caption && `${caption} · `}
              <Outside to={location}>{location}</Outside>
            </li>
          ))}
        </ol>
      );
    case "table":
      return <Grid {...block} />;
    default:
      return <p className={{ aside: "note", subtitle: "subtitle", text: "verbatim" }[block.kind]}>{textOf(block)}</p>;
  }
}

export function Blocks({ of }: { of: Block[] }): ReactNode {
  return each(of, blockOf);
}
