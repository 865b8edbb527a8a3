// The error of a failed model call, and whether a retry could succeed.

import { excerpt, type Problem } from "../error.js";
import { isObject, type Json, type JsonObject } from "../json/json.js";
import { errorFieldIn, errorMessageIn } from "../net/error-body.js";
import { SECOND_MS } from "../time.js";

export interface ApiError {
  /** The HTTP status, or the one that an error inside a 200 names. Null if there is neither. */
  status: number | null;
  /** The server's own words. */
  detail: string;
  /** The codes and parameters that came with them, which are only for classifying it. */
  codes?: string;
  /** Set if the failure is not the server's, such as a proxy's. */
  cause?: Problem;
}

const MAX_DETAIL_LENGTH = 2000;
const TRANSIENT_STATUSES = [408, 409, 425, 429];
/** For an error that has no status to tell it by. */
const PERMANENT = /insufficient.(quota|balance)|余额不足|invalid.(request|api.key)|authentication|model.not.found/i;
const OVER_CONTEXT = /context.(length|size|window)|(prompt|input) is too long|range of input length|model token limit/i;
const FILTERED = /content.(filter|policy)|data.?inspection|content exists risk|敏感/i;
const OVER_LIMIT = /max.?(new|completion|output)?.?tokens/i;

const says = (pattern: RegExp, { detail, codes = "" }: ApiError): boolean => pattern.test(`${detail} ${codes}`);

export const isOverContext = (error: ApiError): boolean => error.status !== 429 && says(OVER_CONTEXT, error);
export const isFiltered = (error: ApiError): boolean => says(FILTERED, error);
/** OpenAI may refuse a call whose limit went to reasoning, where others end it as cut off. */
export const hitOutputLimit = (error: ApiError): boolean => says(/output limit was reached/, error);

/** The output limit counts against the context, and against some accounts' credit and tokens a minute. */
export function blamesLimit(error: ApiError): boolean {
  return says(/request too large/i, error) || (error.status !== 429 && says(OVER_LIMIT, error)) || isOverContext(error);
}

/** It finds a parameter wrong, and need not say which. */
export function blamesParameter({ status, detail }: ApiError): boolean {
  return (status === 400 || status === 422) && /param|argument|range|limit|too large|参数|超/i.test(detail);
}

export function isTransient(error: ApiError): boolean {
  const { status } = error;
  // llama.cpp answers 500 to what its model cannot do.
  if (isOverContext(error) || isFiltered(error) || says(/not supported/i, error)) return false;
  return status === null ? !says(PERMANENT, error) : status >= 500 || TRANSIENT_STATUSES.includes(status);
}

/** A gateway's error page loses its markup. Other text stays as it is, so that a key in it can still be found. */
export function detailOf(text: string): string {
  return /^\s*</.test(text) ? errorMessageIn(text) : excerpt(text.trim(), MAX_DETAIL_LENGTH);
}

export function apiErrorOf(error: Json): ApiError {
  const { code, status, status_code, type, param, metadata }: JsonObject = isObject(error) ? error : {};
  // A router keeps its provider's words apart from its own.
  const words = [errorFieldIn(error) || JSON.stringify(error), isObject(metadata) && errorFieldIn(metadata.raw)];
  return {
    status: [status, status_code, code].map(Number).find((each) => each >= 400 && each < 600) ?? null,
    detail: detailOf(words.filter(Boolean).join(": ")),
    codes: [code, type, param].filter((each) => typeof each === "string").join(" "),
  };
}

/** From `Retry-After`, in seconds or as a date, or from the finer header that OpenAI and Azure add. */
export function retryAfterMs(headers: Headers): number | null {
  const after = headers.get("retry-after") ?? "";
  const nowMs = Date.parse(headers.get("date") ?? "") || Date.now();
  const pauseMs = [
    Number.parseFloat(headers.get("retry-after-ms") ?? ""),
    Number.parseFloat(after) * SECOND_MS,
    Date.parse(after) - nowMs,
  ].find(Number.isFinite);
  return pauseMs === undefined ? null : Math.max(pauseMs, 0);
}
