import { expect, test } from "vitest";
import { numberWriter } from "./cells.js";

test.each([
  [20260301, "yyyy-mm-dd", "20260301"],
  [46082.5, "m/d/yy", "2026-03-01 12:00:00"],
  [46082, "[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy", "2026-03-01"],
  [0, "h:mm", "00:00:00"],
  [-0.25, "[h]:mm", "-6:00:00"],
  [-3, "#,##0;[Red](#,##0)", "-3"],
  [0.07, "0.0%", "7%"],
  [42, '"INV-"0000', "INV-0042"],
  [42, '0" days"', "42"],
  [1.5, "00", "1.5"],
  [7, "no such [format", "7"],
  [1234567890123456, "0", "1234567890123456"],
  [1234567890123450, "0", null],
])("%d in the format %s is %s", (value, pattern, text) => expect(numberWriter(pattern, 1900)(value)).toBe(text));
