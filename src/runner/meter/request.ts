import { Verbatim } from "../../base/verbatim.js";

export const MAX_REQUEST_BYTES = 64_000_000;

/** A request is parsed so that its limit can be lowered, and must still reach the model with every digit. */
export const requestJson = new Verbatim(MAX_REQUEST_BYTES);
