// Tells the records below a header from what people put among them: units, totals, notes and the header again.
// A row is left out only where two signs agree. Where one sign stands alone, the owner is asked.

import {
  isColumnName,
  isField,
  isFigure,
  isFilled,
  isNumberingLabel,
  isPlaceholder,
  isProse,
  isRule,
  isSerialName,
  isUnit,
  isUnitsLabel,
  isWord,
  opensNote,
  totalLabel,
} from "./cells.js";
import { figureColumns, filled, isBetterHeader, type Row } from "./layout.js";
import { Sums } from "./sums.js";

/** With fewer, a record is too often their sum by chance. */
const MIN_TERMS = 3;

type Kind = "record" | "heading" | "total" | "note";
export type Verdict = { is: Kind } | { mayBe: Exclude<Kind, "record"> };

/** A row, and how it stands among the others. */
interface RowInContext extends Pick<Row, "cells" | "isAfterGap"> {
  /** Its cells that are not empty. */
  texts: string[];
  /** It leaves more cells empty than any record above it. */
  isSparse: boolean;
  next: Row | undefined;
  /** No record follows right below it. */
  isLast: boolean;
}

export class Body {
  readonly #names: string[];
  readonly #width: number;
  readonly #figures: number[];
  readonly #sample: Row[];
  readonly #all: Sums;
  /** Where every other line is empty, a gap sets nothing apart. */
  readonly #isDoubleSpaced: boolean;
  readonly #hasGroups: boolean;
  /** Since the last subtotal, once there has been one. */
  #group: Sums | undefined;
  #count = 0;
  /** The fewest cells that a record has filled. */
  #fewest: number;
  #above: Kind = "heading";

  /** `sample` is the first rows below the header. */
  constructor(header: Row, sample: Row[], hasGroups: boolean) {
    this.#names = header.cells.map((cell) => cell.trim());
    this.#width = filled(header);
    this.#fewest = this.#width;
    this.#figures = figureColumns(header, sample);
    this.#sample = sample;
    this.#all = new Sums(this.#figures);
    this.#isDoubleSpaced = sample.length > 2 && sample.every((row) => row.isAfterGap);
    this.#hasGroups = hasGroups;
  }

  judge(row: Row, next: Row | undefined): Verdict {
    const { cells } = row;
    const texts = cells.filter(isFilled);
    if (this.#isPartOfForm(cells, texts)) return { is: "heading" };
    const isApart = (each: Row): boolean => each.isAfterGap && !this.#isDoubleSpaced;
    const isLast = !next || isApart(next) || filled(next) === 1 || next.cells.some(totalLabel);
    const inContext = { cells, isAfterGap: isApart(row), texts, next, isLast, isSparse: texts.length < this.#fewest };
    return this.#asNote(inContext) ?? this.#asTotal(inContext) ?? this.#asHeading(inContext) ?? { is: "record" };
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

  /** What a row has in the first column that has a name. */
  #keyOf(cells: string[]): string {
    return cells[this.#names.findIndex(Boolean)] ?? "";
  }

  /** What is there before anything is filled in: lines, and the numbers of columns and of rows. */
  #isPartOfForm(cells: string[], texts: string[]): boolean {
    const key = this.#keyOf(cells);
    const isUnused = this.#width > 2 && texts.length === 1 && isFigure(key) && isSerialName(this.#keyOf(this.#names));
    return isUnused || (this.#count === 0 && isNumberingLabel(key)) || (this.#width > 1 && texts.every(isRule));
  }

  #asNote({ cells, texts, next, isSparse, isAfterGap }: RowInContext): Verdict | null {
    const [first = ""] = texts;
    const isMarked = opensNote(first) || (isSparse && texts.length > 1 && texts.every(isField));
    const isAlone = this.#width > 1 && texts.length === 1;
    const isBelowEnd = this.#above === "total" || this.#above === "note";
    if (!isMarked && !isAlone && !isBelowEnd) return null;
    const isApart = isAfterGap || isBelowEnd;
    const isAtEnd = !next || (this.#width > 1 && filled(next) === 1) || next.cells.some(opensNote);
    const lacksFigures = this.#figures.length > 0 && !this.#figures.some((column) => isFigure(cells[column] ?? ""));
    if (isMarked) {
      if (isAlone || (isAtEnd && (isSparse || lacksFigures || (isApart && this.#width === 1)))) return { is: "note" };
      return isApart && isAtEnd ? { mayBe: "note" } : null;
    }
    if (!isAlone) return isAtEnd && lacksFigures && !texts.some(totalLabel) ? { mayBe: "note" } : null;
    if (isFigure(first)) return null;
    const mayNameGroup = this.#hasGroups || (this.#count > 0 && isApart && isSparse && !totalLabel(first));
    if (!isAtEnd) return mayNameGroup ? { mayBe: "heading" } : null;
    if (this.#count === 0) return null;
    if (isProse(first)) return isApart ? { is: "note" } : isSparse ? { mayBe: "note" } : null;
    return isApart && isSparse && !totalLabel(first) ? { mayBe: "note" } : null;
  }

  /** Statistics often give the whole before its parts. Only a table that ends within the sample can show it. */
  #sumsUpRest(cells: string[]): boolean {
    const rest = this.#sample.slice(this.#sample.findIndex((row) => row.cells === cells) + 1);
    const sums = new Sums(this.#figures);
    for (const row of rest) sums.add(row.cells);
    return rest.length >= MIN_TERMS && sums.termsOf(cells) > MIN_TERMS;
  }

  /** With no label, or one that we do not know, such as "All" or "VAT". */
  #asUnlabelledTotal({ cells, texts, next, isLast, isSparse }: RowInContext): Verdict | null {
    if (this.#count === 0)
      return texts.filter(isWord).length < 2 && this.#sumsUpRest(cells) ? { mayBe: "total" } : null;
    // A table that has totals ends with one.
    const followsTotal = (this.#above === "total" && isSparse) || (this.#group !== undefined && !next);
    if (this.#count < 2 || !(isLast || followsTotal)) return null;
    const words = texts.filter(isWord).length;
    const terms = isLast ? Math.max(this.#all.termsOf(cells), this.#group?.termsOf(cells) ?? 0) : 0;
    const key = this.#keyOf(cells);
    if (terms > 1 && words === 0 && !isFilled(key)) return { is: "total" };
    if (words > 1 || isFigure(key) || !texts.some(isFigure)) return null;
    return followsTotal || (words === 1 && terms >= MIN_TERMS) || (isSparse && terms > 1) ? { mayBe: "total" } : null;
  }

  #asTotal(inContext: RowInContext): Verdict | null {
    const { cells, texts, isLast, isSparse } = inContext;
    const [first = "", second = ""] = texts;
    const label = totalLabel(first) ?? totalLabel(second);
    if (!label) return this.#asUnlabelledTotal(inContext);
    // The label may be merged across cells, and "9 kg" or "3 people" is no second word.
    const words = new Set(texts.filter((text) => isWord(text) && (totalLabel(text) || !/^\d/.test(text)))).size;
    const checks = [this.#all, this.#group].map((sums) => sums?.agreeWith(cells) ?? []);
    const addsUp = checks.some((each) => each.length > 0 && each.every(Boolean));
    const partlyAddsUp = checks.flat().includes(true);
    const [total, doubt] = [{ is: "total" }, { mayBe: "total" }] as const;
    // Nothing but the label and figures, where a record has other words too.
    const standsOut = words === 1 && isSparse;
    if (label === "sure" && this.#count === 0) return words === 1 && this.#width > 1 ? doubt : null;
    if (label === "sure") return partlyAddsUp || (standsOut && isLast) ? total : doubt;
    if (isSparse && addsUp) return total;
    // A serial number before it makes it a record, though 3 is the sum of 1 and 2.
    if (isFigure(first) || this.#width === 1) return null;
    if (this.#count === 0) return words === 1 && label === "name" ? doubt : null;
    if (label === "part" && words === 1 && addsUp && isLast && this.#count >= MIN_TERMS) return total;
    if (label === "part") return words === 1 && (addsUp || (standsOut && isLast)) ? doubt : null;
    if (words > 1) return addsUp || (isSparse && partlyAddsUp) ? doubt : null;
    if (addsUp || (standsOut && (partlyAddsUp || (isLast && checks.flat().length === 0)))) return total;
    return standsOut || isLast || partlyAddsUp ? doubt : null;
  }

  #asHeading({ cells, texts, isAfterGap }: RowInContext): Verdict | null {
    const isName = (cell: string, column: number): boolean => cell.trim() === this.#names[column];
    if (
      this.#width > 1 &&
      texts.length === this.#width &&
      cells.every((cell, at) => isName(cell, at) || !isFilled(cell))
    )
      return { is: "heading" };
    const isFirst = this.#count === 0;
    if (!(isFirst || isAfterGap)) return null;
    const overFigures = this.#figures.map((column) => cells[column] ?? "").filter(isWord);
    const isKeyless = isFirst && !isFilled(this.#keyOf(cells));
    // A unit may be a figure, such as 1000.
    if (texts.some(isFigure)) return isKeyless && overFigures.some(isUnit) ? { mayBe: "heading" } : null;
    const isLabelled = isFirst && texts.length > 1 && isUnitsLabel(texts[0] ?? "");
    const hasOnlyUnits =
      isFirst &&
      cells.every((cell, at) => isUnit(cell) || isPlaceholder(cell) || isName(cell, at)) &&
      texts.some(isUnit);
    if (overFigures.length === 0) {
      const mayBeUnits = isLabelled || (hasOnlyUnits && isKeyless);
      return mayBeUnits || (isFirst && isBetterHeader(cells, this.#names)) ? { mayBe: "heading" } : null;
    }
    const hasSeveralUnits = isFirst && overFigures.length > 1 && overFigures.every(isUnit);
    if (isLabelled || hasOnlyUnits || hasSeveralUnits) return { is: "heading" };
    // Such as "absent" for a score, in a whole row below what is plainly the header.
    const isOddValue =
      isFirst &&
      overFigures.length === 1 &&
      texts.length === this.#width &&
      this.#names.some(isColumnName) &&
      !texts.some((text) => isColumnName(text) || isUnit(text) || isPlaceholder(text)) &&
      !cells.some((cell, at) => isFilled(cell) && isName(cell, at));
    return isOddValue ? null : { mayBe: "heading" };
  }
}
