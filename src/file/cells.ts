// A workbook's number as text. Its format says what kind of value it is, and never rounds it.

import { format, getFormatDateInfo, getFormatInfo, isValidFormat } from "numfmt";

/** All that a spreadsheet keeps. What follows them in a double is the noise of its arithmetic. */
const DIGITS = 15;
const DAYS_FROM_1900_TO_1904 = 1462;
const DAYS_TO_YEAR_10000 = 2_958_466;

/** Null for a whole number that may have lost its last digits. */
export type NumberWriter = (value: number) => string | null;

function plain(value: number): string {
  return String(Number.isSafeInteger(value) ? value : Number(value.toPrecision(DIGITS)));
}

/** A spreadsheet puts zeros in place of an id's digits after the fifteenth, and a double rounds them. */
function mayBeCut(value: number): boolean {
  const size = Math.abs(value);
  return size >= 10 ** DIGITS && size < 1e21 && (!Number.isSafeInteger(value) || value % 10 === 0);
}

function dateWriter(pattern: string, epoch: number): NumberWriter {
  if (/\[(h+|m+|s+)\]/i.test(pattern)) return (value) => (value < 0 ? "-" : "") + format("[h]:mm:ss", Math.abs(value));
  const { type } = getFormatDateInfo(pattern);
  return (value) => {
    // Such as 20260301, typed into a column of dates.
    if (value >= DAYS_TO_YEAR_10000) return plain(value);
    const time = Math.round(value * 86_400_000) % 1000 === 0 ? "hh:mm:ss" : "hh:mm:ss.000";
    if (value >= 0 && value < 1 && (type === "time" || value > 0)) return format(time, value);
    const day = epoch === 1904 ? value + DAYS_FROM_1900_TO_1904 : value;
    return format(type === "date" && Number.isInteger(value) ? "yyyy-mm-dd" : `yyyy-mm-dd ${time}`, day);
  };
}

export function numberWriter(given: string, epoch: number): NumberWriter {
  const pattern = isValidFormat(given) ? given : "General";
  const { isDate, isPercent, type } = getFormatInfo(pattern);
  if (isDate) return dateWriter(pattern, epoch);
  if (isPercent) return (value) => `${plain(value * 100)}%`;
  if (type === "scientific") return plain;
  // Such as 000000 for a postcode, or "No. "000: the zeros are part of the value.
  const isCode = /^[^.,#?]*00[^.,#?]*$/.test(pattern.replace(/"[^"]*"|\\.|\[[^\]]*\]/g, ""));
  return (value) => {
    if (mayBeCut(value)) return null;
    return isCode && Number.isInteger(value) ? format(pattern, value).trim() : plain(value);
  };
}
