// A bar chart, as SVG.

const [WIDTH, ROW, LABELS, MARGIN] = [560, 26, 170, 40];

const escaped = (text: string): string =>
  text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`).replace(/\p{Cc}/gu, " ");

export function barChart(title: string, bars: [label: string, value: number][]): string {
  const unit = (WIDTH - LABELS - MARGIN) / bars.reduce((most, [, value]) => Math.max(most, value), 1);
  const rows = bars.map(([label, value], index) => {
    const [top, length] = [MARGIN + index * ROW, Math.round(value * unit)];
    return `<text x="${LABELS - 8}" y="${top + 14}" text-anchor="end">${escaped(label)}</text>
<rect x="${LABELS}" y="${top}" width="${length}" height="${ROW - 8}" fill="#b5482a"/>
<text x="${LABELS + length + 6}" y="${top + 14}">${value}</text>`;
  });
  const height = MARGIN + bars.length * ROW + 8;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="#fff"/>
<text x="12" y="24" font-weight="bold">${escaped(title)}</text>
${rows.join("\n")}
</svg>
`;
}
