import type { ReactNode } from "react";
import type { JsonObject } from "../../src/base/json/json.js";

export function Records({ name, items, offset }: { name: string; items: JsonObject[]; offset: number }): ReactNode {
  const fields = [...new Set(items.flatMap(Object.keys))];
  const rows = items.map((record, index) => ({ cells: new Map(Object.entries(record)), number: offset + index + 1 }));
  const text = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which a keyboard must be able to do
    <section className="scrolls" tabIndex={0} aria-label={name}>
      <table className="list records">
        <thead>
          <tr>
            <th scope="col">#</th>
            {fields.map((field) => (
              <th key={field} scope="col">
                {field}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ cells, number }) => (
            <tr key={number}>
              <td>{number}</td>
              {fields.map((field) => (
                <td key={field}>{text(cells.get(field))}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
