import { type ReactNode, useMemo } from "react";
import { encode } from "uqr";
import { say } from "../lib/words.js";

/** What the largest code holds, at the lowest level of correction. A screen is never smudged. */
const MAX_BYTES = 2953;
/** ISO/IEC 18004 asks for this many light modules around it. */
const QUIET_ZONE = 4;

/** Dark on light in either theme, since not every camera reads the reverse. */
export function QrCode({ text, label }: { text: string; label: string }): ReactNode {
  const code = useMemo(
    () => (new Blob([text]).size > MAX_BYTES ? null : encode(text, { ecc: "L", border: QUIET_ZONE })),
    [text],
  );
  if (!code) return <p className="note">{say("tooLongForQr")}</p>;
  const modules = code.data.flatMap((row, y) => row.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : "")));
  return (
    <svg
      className="qr"
      role="img"
      aria-label={label}
      viewBox={`0 0 ${code.size} ${code.size}`}
      shapeRendering="crispEdges"
    >
      <rect width={code.size} height={code.size} fill="#fff" />
      <path d={modules.join("")} fill="#000" />
    </svg>
  );
}
