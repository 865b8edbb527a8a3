import { type ReactNode, useState } from "react";
import { send } from "../lib/api.js";
import { useRights } from "../lib/session.js";
import type { Peer, PeerTest } from "../lib/types.js";
import { say } from "../lib/words.js";
import { Notice } from "../parts/basics.js";
import { Button } from "../parts/forms.js";

/** A button that tries the peer, and what came of that. */
export function Tested({ peer }: { peer: Peer }): ReactNode {
  const [test, setTest] = useState<PeerTest | null>(null);
  const run = async (): Promise<void> => {
    setTest(null);
    setTest(await send<PeerTest>("POST", ["peers", `@${peer.agentId}`, "test"], {}));
  };
  if (!useRights().mayDecide || peer.trustLevel === "blocked") return null;
  return (
    <div className="stack" aria-live="polite">
      <div className="row">
        <Button label={say("testPeer")} act={run} />
      </div>
      {test?.tries.map(({ way, problem }) => (
        <Notice
          key={way}
          of={problem ?? { message: say("testPassed", { peer: test.name }) }}
          tone={problem ? "bad" : "good"}
        />
      ))}
    </div>
  );
}
