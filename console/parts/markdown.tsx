// A peer's Markdown. It becomes React's elements and never HTML, so a tag in it stays text. It loads nothing.

import type { ReactNode } from "react";
import Markdown, { type Components } from "react-markdown";
import cjkFriendly from "remark-cjk-friendly";
import gfm from "remark-gfm";
import { say } from "../lib/words.js";
import { Outside } from "./outside.js";

const Title = ({ children }: { children?: ReactNode }): ReactNode => <h3>{children}</h3>;
const Subtitle = ({ children }: { children?: ReactNode }): ReactNode => <h4>{children}</h4>;

const COMPONENTS: Components = {
  h1: Title,
  h2: Title,
  h3: Subtitle,
  h4: Subtitle,
  h5: Subtitle,
  h6: Subtitle,
  a: ({ href = "", children }) => <Outside to={href}>{children}</Outside>,
  img: ({ src, alt }) => <span className="note">{say("image", { what: [alt, src].filter(Boolean).join(" ") })}</span>,
  input: ({ checked }) => (checked ? "☑" : "☐"),
  table: ({ children }) => (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which a keyboard must be able to do
    <div className="scrolls" tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
};

export default function Rendered({ text }: { text: string }): ReactNode {
  return (
    <div className="prose">
      <Markdown
        remarkPlugins={[gfm, cjkFriendly]}
        remarkRehypeOptions={{ footnoteLabel: say("footnotes"), footnoteBackContent: () => "" }}
        components={COMPONENTS}
      >
        {text}
      </Markdown>
    </div>
  );
}
