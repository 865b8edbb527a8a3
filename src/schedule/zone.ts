// Time zones, by their IANA names.

import { fail } from "../base/error.js";
import { normalized } from "../base/text.js";

/** ICU takes some abbreviations, and reads CST as Chicago and BST as Dhaka. Offsets work only in newer Nodes. */
const UNCLEAR = /^(?!GMT$)[a-z]{2,3}T$|^[^a-z]/i;

function knownAs(zone: string | undefined): string | null {
  try {
    return zone ? new Intl.DateTimeFormat("en", { timeZone: zone }).resolvedOptions().timeZone : null;
  } catch {
    return null;
  }
}

export function readZone(given: string): string {
  const zone = normalized(given, "NFKC").trim();
  const known = (UNCLEAR.test(zone) ? null : knownAs(zone)) ?? fail("zone_invalid", { value: given });
  // ICU would turn Asia/Kolkata into Asia/Calcutta.
  return known.toLowerCase() === zone.toLowerCase() ? known : zone;
}

/** A machine with a setting such as `TZ=CST-8` has an offset and no name. The signs in `Etc/` are the reverse of ISO's. */
export function machineZone(nowMs: number): string {
  const named = knownAs(new Intl.DateTimeFormat().resolvedOptions().timeZone);
  const hoursWest = new Date(nowMs).getTimezoneOffset() / 60;
  return named ?? knownAs(`Etc/GMT${hoursWest < 0 ? "" : "+"}${hoursWest}`) ?? fail("zone_unnamed");
}

/** As 2030-01-31 18:00:00, which is how Swedish writes it. */
export function zonedIso(ms: number, zone: string): string {
  return new Date(ms).toLocaleString("sv-SE", { timeZone: zone });
}
