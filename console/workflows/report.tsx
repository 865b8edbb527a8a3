// A run's report, from the same outline as its Markdown and its HTML.

import type { ReactNode } from "react";
import type { Block, Item } from "../../src/view/shapes/index.js";
import { urlOf, useRead } from "../lib/api.js";
import { say } from "../lib/words.js";
import { Card, Loaded, Notice } from "../parts/basics.js";
import { Download } from "../parts/forms.js";
import { Outside } from "../parts/outside.js";

const FORMATS = [
  { format: "html", label: "HTML", extension: "html" },
  { format: "markdown", label: "Markdown", extension: "md" },
  { format: "json", label: "JSON", extension: "json" },
];

/** Nothing in a report is ever reordered, so its index is its key. */
function each<Part>(parts: Part[], show: (part: Part, key: string) => ReactNode): ReactNode {
  return Object.entries(parts).map(([key, part]) => show(part, key));
}

function List({ items }: { items: Item[] }): ReactNode {
  const entry = ({ lead, text, cites, items: inner }: Item, key: string): ReactNode => (
    <li key={key}>
      {lead && <b>{lead} </b>}
      <span className="verbatim">{text}</span>
      {cites.length > 0 && <sup>[{cites.join(", ")}]</sup>}
      <List items={inner} />
    </li>
  );
  return items.length > 0 && <ul>{each(items, entry)}</ul>;
}

function Part({ block }: { block: Block }): ReactNode {
  switch (block.kind) {
    case "title":
      return null;
    case "heading":
      return <h3>{block.text}</h3>;
    case "subheading":
      return <h4>{block.text}</h4>;
    case "warning":
      return <Notice of={{ message: block.text }} tone="warn" />;
    case "list":
      return <List items={block.items} />;
    case "sources":
      return (
        <ol>
          {block.sources.map(({ number, title, date, note, location }) => (
            <li key={number}>
              {[title, date, note].map((text) => (text && !location.startsWith(text) ? `${text} · ` : "")).join("")}
              <Outside to={location}>{location}</Outside>
            </li>
          ))}
        </ol>
      );
    case "table": {
      const [head = [], ...rows] = block.rows;
      return (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which a keyboard must be able to do
        <div className="scrolls" tabIndex={0}>
          <table>
            <thead>
              <tr>
                {each(head, (cell, key) => (
                  <th key={key}>{cell}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {each(rows, (row, line) => (
                <tr key={line}>
                  {each(row, (cell, key) => (
                    <td key={key}>{cell}</td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      );
    }
    default:
      return <p className={block.kind === "aside" ? "note" : "verbatim"}>{block.text}</p>;
  }
}

export function Report({ runId }: { runId: string }): ReactNode {
  const downloads = FORMATS.map(({ format, label, extension }) => (
    <Download
      key={format}
      url={urlOf("GET /runs/{id}/report", { id: runId, format })}
      name={`${runId}.${extension}`}
      label={label}
    />
  ));
  return (
    <Card title={say("report")} tools={downloads}>
      <Loaded of={useRead("GET /runs/{id}/outline", { id: runId })}>
        {({ blocks }) => (
          <div className="prose report">
            {each(blocks, (block, key) => (
              <Part key={key} block={block} />
            ))}
          </div>
        )}
      </Loaded>
    </Card>
  );
}
