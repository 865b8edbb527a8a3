export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

const UNIT_MS: Record<string, number> = { s: SECOND_MS, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS };
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)\s?(Z|[+-]\d\d:?\d\d)?)?$/i;

export function iso(ms: number): string {
  return new Date(ms).toISOString();
}

export function isoOrNull(ms: number | null): string | null {
  return ms === null ? null : iso(ms);
}

/** In this machine's zone, as 2030-01. */
export function localMonth(ms: number): string {
  return localIso(ms).slice(0, 7);
}

/** In this machine's zone, as 2030-01-31 18:00:00. */
export function localIso(ms: number): string {
  return iso(ms - new Date(ms).getTimezoneOffset() * MINUTE_MS)
    .slice(0, 19)
    .replace("T", " ");
}

/** Reads an ISO 8601 time, or gives null. A date alone means the end of that day. */
export function parseTime(text: string, zoneIfAbsent: "utc" | "local"): number | null {
  const [, date, time = "23:59:59", zone = zoneIfAbsent === "utc" ? "Z" : ""] = ISO_TIME.exec(text.trim()) ?? [];
  // Date.parse would roll 30 February over into March.
  if (!date || new Date(date).toJSON()?.slice(0, 10) !== date) return null;
  const ms = Date.parse(`${date}T${time}${zone.toUpperCase()}`);
  return Number.isNaN(ms) ? null : ms;
}

/** Reads `90s`, `30m`, `2h` or `1.5d`, or gives null. */
export function parseDurationMs(text: string): number | null {
  const [, count, unit = ""] = /^(\d{1,6}(?:\.\d+)?)\s?([smhd])$/.exec(text.trim()) ?? [];
  const unitMs = UNIT_MS[unit];
  return unitMs ? Math.round(Number(count) * unitMs) : null;
}

/** Both ends are within it. */
export interface Span {
  sinceMs?: number;
  untilMs?: number;
}

export interface Backoff {
  firstMs: number;
  factor: number;
  mostMs: number;
}

/** The pause that follows the `count`th try. */
export function backoffMs({ firstMs, factor, mostMs }: Backoff, count: number): number {
  return Math.min(firstMs * factor ** Math.max(count - 1, 0), mostMs);
}
