// The fields that say who is to do what. A task and a schedule share them.

import { type ReactNode, useState } from "react";
import type { ProviderView } from "../../src/view/shapes/index.js";
import { useRights } from "../lib/session.js";
import { say } from "../lib/words.js";
import { Notice } from "../parts/basics.js";
import { Plain } from "../parts/content.js";
import { type Choice, Field } from "../parts/forms.js";

export interface Work {
  /** Everyone who could be given it takes a capability's input, and no task in words. */
  isByInput: boolean;
  hasInput: boolean;
  mayCost: boolean;
  mayRetry: boolean;
}

interface WorkProps {
  providers: ProviderView[];
  /** The peer and the capability that it begins with. */
  to?: string;
  capability?: string | null;
  /** The fields that depend on these. */
  children?(work: Work): ReactNode;
}

export function WorkFields({ providers, to: given, capability: wanted = null, children }: WorkProps): ReactNode {
  const only = given ?? (providers.length === 1 ? providers[0]?.agentId : undefined);
  const [[to, setTo], [picked, setPicked]] = [useState(only ? `@${only}` : ""), useState(wanted)];
  const { isOwner } = useRights();
  const chosen = providers.filter(({ agentId }) => to === "" || to === `@${agentId}`);
  const offered = new Map(chosen.flatMap(({ capabilities }) => capabilities).map((each) => [each.capability_id, each]));
  const takesWords = chosen.some(({ needsCapability }) => !needsCapability);
  const capability = offered.get(picked ?? "") ?? (takesWords ? undefined : [...offered.values()][0]);
  const able = chosen.filter(({ capabilities, needsCapability }) =>
    capability ? capabilities.some((each) => each.capability_id === capability.capability_id) : !needsCapability,
  );
  const hasGuest = able.some(({ needsCapability }) => needsCapability);
  const isByInput = hasGuest && able.every(({ needsCapability }) => needsCapability);
  const inWords: Choice[] = takesWords ? [["", say("inWords")]] : [];
  return (
    <>
      {providers.length === 0 && (
        <Notice
          of={{ message: say("noProviders"), remedy: say(isOwner ? "noPeersHint" : "askOperator") }}
          tone="warn"
        />
      )}
      <Field
        label={say("to")}
        name="to"
        defaultValue={to}
        choices={[["", say("bestFit")], ...providers.map(({ agentId, name }): Choice => [`@${agentId}`, name])]}
        onPick={(value) => {
          setTo(value);
          setPicked(null);
        }}
      />
      {offered.size > 0 && (
        <Field
          key={to}
          label={say("capability")}
          name="capability"
          defaultValue={picked ?? undefined}
          choices={[
            ...inWords,
            ...[...offered].map(([id, { name }]): Choice => [id, name === id ? id : `${name} (${id})`]),
          ]}
          onPick={setPicked}
        />
      )}
      {!isByInput && <Field label={say("whatToDo")} name="description" rows={5} required={!capability} />}
      {capability && <Field label={say("inputJson")} name="json" rows={isByInput ? 5 : 2} placeholder="{ }" />}
      {capability?.input_schema && <Plain of={capability.input_schema} most={1500} />}
      {children?.({
        isByInput,
        hasInput: Boolean(capability),
        mayCost: !isByInput || able.some(({ bills }) => bills),
        mayRetry: hasGuest || (Boolean(capability) && to === ""),
      })}
    </>
  );
}
