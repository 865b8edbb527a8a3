// Adds up a table's columns, so that a row of totals is known by its figures and not by its label alone.

/** With a decimal point and with a decimal comma, since a file does not say which it has. */
type Amounts = [point: number, comma: number];

const MAX_FIGURE_LENGTH = 40;

/** Null for whatever is no amount: nobody adds up dates or percentages. */
function amountsOf(cell: string): Amounts | null {
  if (cell.length > MAX_FIGURE_LENGTH) return null;
  // Where a point cannot part thousands, there is only one reading.
  if (/^-?\d+(\.\d\d?)?$/.test(cell)) return [Number(cell), Number(cell)];
  const digits = cell.replace(/[\s'’$¥￥€£元]/g, "").replace(/^\((.*)\)$|^−(.*)/, "-$1$2");
  if (!/^[-+]?[.,]?\d[\d.,]*$/.test(digits)) return null;
  return [Number(digits.replaceAll(",", "")), Number(digits.replaceAll(".", "").replace(",", "."))];
}

export class Sums {
  #count = 0;
  readonly #sums: Map<number, Amounts>;
  /** How many amounts other than zero each column has had. */
  readonly #terms = new Map<number, number>();

  constructor(columns: number[]) {
    this.#sums = new Map(columns.map((column) => [column, [0, 0]]));
  }

  add(cells: string[]): void {
    this.#count += 1;
    for (const [column, sum] of this.#sums) {
      const [point, comma] = amountsOf(cells[column] ?? "") ?? [0, 0];
      sum[0] += point || 0;
      sum[1] += comma || 0;
      if (point || comma) this.#terms.set(column, (this.#terms.get(column) ?? 0) + 1);
    }
  }

  /** How many amounts above add up to those of a row, or 0 if one of its amounts is no sum. The more, the less it is chance. */
  termsOf(cells: string[]): number {
    const checks = this.#check(cells);
    if (!checks.every(({ is }) => is === "sum")) return 0;
    return checks.reduce((terms, { column }) => terms + (this.#terms.get(column) ?? 0), 0);
  }

  /** For each amount of a row, whether it is its column's sum or mean. */
  agreeWith(cells: string[]): boolean[] {
    return this.#check(cells).map(({ is }) => is !== null);
  }

  /** Each amount is taken as exactly as it is written. Zero proves nothing. */
  #check(cells: string[]): { column: number; is: "sum" | "mean" | null }[] {
    return [...this.#sums].flatMap(([column, sums]) => {
      const cell = cells[column] ?? "";
      if (/^=(SUM|SUBTOTAL)\(/i.test(cell)) return { column, is: "sum" as const };
      const amounts = amountsOf(cell);
      if (!amounts || amounts[0] === 0) return [];
      const found = amounts.map((given, index) => {
        const decimals = (index === 0 || amounts[0] === given ? /\.(\d+)/ : /,(\d+)/).exec(cell)?.[1]?.length ?? 0;
        const isNear = (worked: number, roundings: number): boolean =>
          Math.abs(given - worked) <= 0.5 * 10 ** -decimals * Math.sqrt(roundings) + Math.abs(given) * 1e-12;
        const sum = sums[index] ?? 0;
        // A spreadsheet adds up what it holds, and saves as CSV what it shows.
        if (isNear(sum, decimals > 0 ? this.#count + 2 : 1)) return "sum";
        // A whole number is too often the mean of a few others by chance.
        return decimals > 0 && isNear(sum / this.#count, 1) ? "mean" : null;
      });
      return { column, is: found.includes("sum") ? "sum" : (found.find(Boolean) ?? null) };
    });
  }
}
