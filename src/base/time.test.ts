import { expect, test } from "vitest";
import { iso, parseDurationMs, parseTime } from "./time.js";

test.each([
  ["2026-12-26T11:42:22.348672+00:00", "2026-12-26T11:42:22.348Z"],
  ["2026-08-07T15:00:00+08:00", "2026-08-07T07:00:00.000Z"],
  ["2026-08-07 15:00", "2026-08-07T15:00:00.000Z"],
  ["2026-08-07", "2026-08-07T23:59:59.000Z"],
])("%s is %s", (text, time) => expect(iso(parseTime(text, "utc"))).toBe(time));

test.each(["2026-02-30", "2026-13-01", "2026-08-07T25:00", "01/02/2026", "tomorrow", "5"])("%s is no time", (text) => {
  expect(parseTime(text, "utc")).toBeNull();
});

test("durations need a unit", () => {
  expect(["90s", "1.5h", "2d", "5", "-1h"].map(parseDurationMs)).toEqual([90_000, 5_400_000, 172_800_000, null, null]);
});
