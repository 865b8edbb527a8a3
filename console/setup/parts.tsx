// What the set-up pages share.

import { type ReactNode, useState } from "react";
import type { MachineView, StatusView } from "../../src/view/shapes/index.js";
import { cache, call, useRead } from "../lib/api.js";
import { MOST, useRights } from "../lib/session.js";
import { say } from "../lib/words.js";
import { Loaded, Notice } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Form } from "../parts/forms.js";

/** For a list that has no filter, whose address is typed as having no field at all. */
export const ALL = MOST as never;

export function WithStatus({ children }: { children(status: StatusView): ReactNode }): ReactNode {
  return <Loaded of={useRead("GET /status", {})}>{children}</Loaded>;
}

/** Undefined until it is known. */
export const useProof = (): MachineView["proof"] | undefined => useRead("GET /machine", {}).data?.proof;

/** Above what names a program or a path, so that nobody fills in a form that must be refused. */
export function NeedsProof(): ReactNode {
  return (
    <Notice of={useProof() === null ? { message: say("noProof"), remedy: say("noProofRemedy") } : null} tone="warn" />
  );
}

export function Done({ message, remedy }: { message: string; remedy?: string }): ReactNode {
  return <Notice of={{ message, remedy }} tone="good" />;
}

type PageFormProps = { verb: string; act(form: Filled): Promise<ReactNode>; children?: ReactNode };

/** A form that stays on its page, with what came of it below until it is edited. */
export function PageForm({ verb, act, children }: PageFormProps): ReactNode {
  const [outcome, setOutcome] = useState<ReactNode>(null);
  const run = async (form: Filled): Promise<void> => {
    setOutcome(null);
    setOutcome(await act(form));
  };
  return (
    <>
      <Form verb={verb} act={run} onEdit={() => setOutcome(null)}>
        {children}
      </Form>
      <div className="stack outcome" role="status">
        {outcome}
      </div>
    </>
  );
}

export function More({ open, children }: { open?: boolean; children: ReactNode }): ReactNode {
  return (
    <details open={open}>
      <summary>{say("otherOptions")}</summary>
      <div className="stack">{children}</div>
    </details>
  );
}

/** One of a short list of things, with what can be done to it. */
export function Entry({
  title,
  note,
  children,
}: {
  title: string;
  note?: string | null;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="entry">
      <div>
        <b>{title}</b>
        {note && <small>{note}</small>}
      </div>
      <div className="row">{children}</div>
    </div>
  );
}

export const trimmed = (form: Filled, name: string): string | undefined => form.text(name)?.trim();

/** Of a text with one entry on each line. */
export function linesOf(form: Filled, name: string): string[] {
  return (form.text(name) ?? "").split("\n").flatMap((line) => line.trim() || []);
}

/** For a route whose body is a file's own bytes. */
export async function upload<Value>(method: "POST" | "PUT", url: string, body: Blob | string): Promise<Value> {
  const answer = await call<Value>(url, { method, body });
  void cache.invalidateQueries({ queryKey: ["read"] });
  return answer;
}

/** A token that can only read sees the forms, and can use none. */
export function Acting({ children }: { children: ReactNode }): ReactNode {
  const { mayDecide } = useRights();
  return (
    <fieldset className="stack acting" disabled={!mayDecide}>
      <Notice of={mayDecide ? null : { message: say("setupReadOnly") }} tone="warn" />
      {children}
    </fieldset>
  );
}
