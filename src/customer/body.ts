// Tells the records below a header from what people put among them: units, totals, notes and the header again.
// A row is left out only where two signs agree. Where one sign stands alone, the owner is asked.

import {
  isFigure,
  isFilled,
  isPlaceholder,
  isProse,
  isUnit,
  isUnitsLabel,
  isWord,
  opensNote,
  totalLabel,
} from "./cells.js";
import { figureColumns, filled, type Row } from "./layout.js";
import { Sums } from "./sums.js";

type Kind = "record" | "heading" | "total" | "note";
export type Verdict = { is: Kind } | { mayBe: Exclude<Kind, "record"> };

/** A row, and how it stands among the others. */
interface Seen extends Pick<Row, "cells" | "isAfterGap"> {
  /** Its cells that are not empty. */
  texts: string[];
  /** It leaves more cells empty than any record above it. */
  isSparse: boolean;
  next: Row | undefined;
}

export class Body {
  readonly #names: string[];
  readonly #width: number;
  readonly #figures: number[];
  readonly #all: Sums;
  /** Since the last subtotal, once there has been one. */
  #group: Sums | undefined;
  #count = 0;
  /** The fewest cells that a record has filled. */
  #fewest: number;
  #above: Kind = "heading";

  /** `sample` is the first rows below the header. */
  constructor(header: Row, sample: Row[]) {
    this.#names = header.cells.map((cell) => cell.trim());
    this.#width = filled(header);
    this.#fewest = this.#width;
    this.#figures = figureColumns(header, sample);
    this.#all = new Sums(this.#figures);
  }

  judge(row: Row, next: Row | undefined): Verdict {
    const { cells, isAfterGap } = row;
    const texts = cells.filter(isFilled);
    const seen = { cells, isAfterGap, texts, next, isSparse: texts.length < this.#fewest };
    return this.#asNote(seen) ?? this.#asTotal(seen) ?? this.#asHeading(seen) ?? { is: "record" };
  }

  /** Goes past a row, as what it was settled to be. */
  pass(row: Row, kind: Kind): void {
    if (kind !== "heading" && (kind === "record" || this.#count > 0)) this.#above = kind;
    if (kind === "total") this.#group = new Sums(this.#figures);
    if (kind !== "record") return;
    this.#all.add(row.cells);
    this.#group?.add(row.cells);
    this.#count += 1;
    this.#fewest = Math.min(this.#fewest, filled(row));
  }

  #asNote({ cells, texts, next, isSparse, isAfterGap }: Seen): Verdict | null {
    const [first = ""] = texts;
    const isMarked = opensNote(first);
    const isAlone = this.#width > 1 && texts.length === 1;
    if (!isMarked && !isAlone) return null;
    const isApart = isAfterGap || this.#above === "total" || this.#above === "note";
    const isAtEnd = !next || (this.#width > 1 && filled(next) === 1) || next.cells.some(opensNote);
    if (isMarked) {
      const lacksFigures = this.#figures.length > 0 && !this.#figures.some((column) => isFigure(cells[column] ?? ""));
      if (isAlone || (isAtEnd && (isSparse || lacksFigures || (isApart && this.#width === 1)))) return { is: "note" };
      return isApart && isAtEnd ? { mayBe: "note" } : null;
    }
    if (!isAtEnd || this.#count === 0 || isFigure(first)) return null;
    if (isProse(first)) return isApart ? { is: "note" } : isSparse ? { mayBe: "note" } : null;
    return isApart && isSparse && !totalLabel(first) ? { mayBe: "note" } : null;
  }

  #asTotal({ cells, texts, next, isSparse }: Seen): Verdict | null {
    const [first = "", second = ""] = texts;
    const label = totalLabel(first) ?? totalLabel(second);
    if (!label && (this.#count < 2 || isFilled(cells[this.#names.findIndex(Boolean)] ?? ""))) return null;
    const words = texts.filter(isWord).length;
    const isLast = !next || next.isAfterGap || filled(next) === 1 || next.cells.some(totalLabel);
    const checks = [this.#all, this.#group].map((sums) => sums?.agreeWith(cells) ?? []);
    const addsUp = checks.some((each) => each.length > 0 && each.every(Boolean));
    const partlyAddsUp = checks.flat().includes(true);
    const [total, doubt] = [{ is: "total" }, { mayBe: "total" }] as const;
    if (!label) return words === 0 && isLast && addsUp ? total : null;
    // Nothing but the label and figures, where a record has other words too.
    const standsOut = words === 1 && isSparse;
    if (this.#count === 0) return words === 1 && label !== "part" && this.#width > 1 ? doubt : null;
    if (label === "sure") return partlyAddsUp || (standsOut && isLast) ? total : doubt;
    if (isSparse && addsUp) return total;
    // A serial number before it makes it a record, though 3 is the sum of 1 and 2.
    if (isFigure(first) || this.#width === 1) return null;
    if (label === "part") return words === 1 && (addsUp || (standsOut && isLast)) ? doubt : null;
    if (words > 1) return addsUp || (isSparse && partlyAddsUp) ? doubt : null;
    if (addsUp || (standsOut && (isLast || partlyAddsUp))) return total;
    return standsOut || isLast || partlyAddsUp ? doubt : null;
  }

  #asHeading({ cells, texts, isAfterGap }: Seen): Verdict | null {
    const isName = (cell: string, column: number): boolean => cell.trim() === this.#names[column];
    if (
      this.#width > 1 &&
      texts.length === this.#width &&
      cells.every((cell, at) => isName(cell, at) || !isFilled(cell))
    )
      return { is: "heading" };
    const isFirst = this.#count === 0;
    if (!(isFirst || isAfterGap) || texts.some(isFigure)) return null;
    const overFigures = this.#figures.map((column) => cells[column] ?? "").filter(isWord);
    const isLabelled = isFirst && texts.length > 1 && isUnitsLabel(texts[0] ?? "");
    const hasOnlyUnits =
      isFirst &&
      cells.every((cell, at) => isUnit(cell) || isPlaceholder(cell) || isName(cell, at)) &&
      texts.some(isUnit);
    if (overFigures.length === 0)
      return isLabelled || (hasOnlyUnits && texts.length < this.#width) ? { mayBe: "heading" } : null;
    const hasSeveralUnits = isFirst && overFigures.length > 1 && overFigures.every(isUnit);
    return isLabelled || hasOnlyUnits || hasSeveralUnits ? { is: "heading" } : { mayBe: "heading" };
  }
}
