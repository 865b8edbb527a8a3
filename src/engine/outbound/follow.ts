export { hurryLookups, noteLookupFailure } from "../inbound/polled.js"; // moved
