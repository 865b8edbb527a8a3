// How a report's page looks, on a screen and on paper. It is always light, since pictures are drawn for white.

export const POLICY =
  "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";

export const STYLE = `
:root { color-scheme: only light; --ink: #1c2430; --soft: #5a6575; --line: #dde2e8; --brand: #173a63; --wash: #f3f5f8; }
* { box-sizing: border-box; }
body { margin: 0; background: #eceff3; color: var(--ink); font: 15.5px/1.7 system-ui, "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", sans-serif; overflow-wrap: break-word; }
main { max-width: 58rem; margin: 2rem auto; padding: 3.5rem 4rem 3rem; background: #fff; border-top: 6px solid var(--brand); box-shadow: 0 1px 4px #1c243022; }
header { margin-bottom: 2rem; }
h1, h2, h3, h4, h5, h6 { line-height: 1.3; break-after: avoid; }
h1 { margin: 0 0 0.5rem; color: var(--brand); font-size: 2.1rem; letter-spacing: -0.01em; }
h2 { margin: 2.6rem 0 0.6rem; padding-bottom: 0.4rem; border-bottom: 2px solid var(--brand); color: var(--brand); font-size: 1.35rem; }
h3 { margin: 1.6rem 0 0.4rem; font-size: 1.12rem; }
h4, h5, h6 { margin: 1.2rem 0 0.3rem; font-size: 1rem; }
h5, h6 { color: var(--soft); font-size: 0.92rem; }
th::first-letter { text-transform: uppercase; }
p, ul, ol, pre, blockquote, .wide { margin: 0.7rem 0; }
p, li > span, td { white-space: pre-wrap; }
ul, ol { padding-left: 1.5rem; }
li, li > ul { margin: 0.25rem 0; }
a { color: #0b57b0; overflow-wrap: anywhere; }
a small, .aside { color: var(--soft); }
a.cite { font-size: 0.8em; text-decoration: none; overflow-wrap: normal; }
img { display: block; max-width: 100%; max-height: 42rem; margin: 1rem auto; object-fit: contain; }
code { padding: 0.1em 0.3em; border-radius: 3px; background: var(--wash); font: 0.88em ui-monospace, Consolas, monospace; }
pre { padding: 0.8rem 1rem; border-radius: 4px; background: var(--wash); white-space: pre-wrap; line-height: 1.45; }
pre code { padding: 0; }
blockquote { padding: 0.05rem 1rem; border-left: 3px solid var(--line); }
hr { margin: 2rem 0 1rem; border: 0; border-top: 1px solid var(--line); }
.subtitle { margin: 0 0 0.8rem; font-size: 1.2rem; }
.aside { margin: 0.3rem 0; font-size: 0.84rem; }
h2 + .aside { break-after: avoid; }
.warning { padding: 0.55rem 0.9rem; border-left: 3px solid #c98a00; background: #fff7e2; }
.sources { font-size: 0.9rem; }
.wide { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 0.88rem; line-height: 1.5; font-variant-numeric: tabular-nums; }
th, td { padding: 0.45rem 0.65rem; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
th { background: var(--wash); color: var(--brand); vertical-align: bottom; }
.brief { white-space: nowrap; }
.right { text-align: right; }
.center { text-align: center; }
.totalled { font-size: 0.78rem; }
.totalled :is(th, td) { padding: 0.35rem 0.45rem; }
.totalled tbody tr:last-child { border-top: 2px solid var(--soft); font-weight: 600; }
@media (max-width: 50rem) { main { margin: 0; padding: 1.5rem 1rem; } h1 { font-size: 1.6rem; } }
@page { margin: 18mm 16mm; @bottom-right { content: counter(page) " / " counter(pages); color: #5a6575; font: 8pt sans-serif; } }
@media print {
  html { font-size: 13.5px; }
  body { background: none; font-size: 10pt; print-color-adjust: exact; }
  main { max-width: none; margin: 0; padding: 1.5rem 0 0; box-shadow: none; }
  tr, img, .warning { break-inside: avoid; }
  hr { break-before: avoid; break-after: avoid; }
  .wide { overflow: visible; }
  td:not(.brief), .many :is(th, td) { overflow-wrap: anywhere; white-space: pre-wrap; }
}
`;
