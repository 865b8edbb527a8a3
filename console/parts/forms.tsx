// Buttons that act, and the dialogs that ask for what an act needs.

import { useMutation } from "@tanstack/react-query";
import {
  createContext,
  type InputHTMLAttributes,
  isValidElement,
  type ReactNode,
  useContext,
  useEffect,
  useId,
  useRef,
} from "react";
import { latestAct, passphraseWanted, Refusal, read } from "../lib/api.js";
import { pathNow } from "../lib/location.js";
import { useCustomers } from "../lib/session.js";
import { Store, useStore } from "../lib/store.js";
import { say } from "../lib/words.js";
import { Notice } from "./basics.js";
import { FileInput } from "./file-input.js";
import { Filled } from "./filled.js";

/** Long texts that were typed and not sent, by scope and field. They outlast their forms, but for edits of what is saved. */
const drafts = new Map<string, string>();

/** For a form with `keepsDrafts`, once a text of its page has served. */
export const dropDraft = (name: string): boolean => drafts.delete(`${pathNow()} ${name}`);

/** What the texts inside it are written for. Without one, that is the page. */
export const DraftScope = createContext<string | undefined>(undefined);

/** What a dialog acts on. */
export interface Subject {
  /** Tells it from any other, and from itself in another round. */
  key: string;
  title: string;
  note?: string;
}

/** For a screen reader: what an act has just done. */
export const announced = new Store("");

export type Choice = [value: string, label: string];

interface FieldProps extends InputHTMLAttributes<HTMLInputElement> {
  label: string;
  hint?: string;
  rows?: number;
  choices?: Choice[];
  onPick?(value: string): void;
}

export function Field({ label, hint, rows, choices, onPick, ...input }: FieldProps): ReactNode {
  const id = useId();
  const { name, required, defaultValue, placeholder, type } = input;
  const draft = `${useContext(DraftScope) ?? pathNow()} ${name}`;
  const isEdit = defaultValue !== undefined;
  const common = { id, name, required, defaultValue, "aria-describedby": hint && `${id}-hint` };
  const control = choices ? (
    <select {...common} onChange={({ target }) => onPick?.(target.value)}>
      {choices.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  ) : rows ? (
    <textarea
      key={draft}
      {...common}
      rows={rows}
      placeholder={placeholder}
      defaultValue={defaultValue ?? drafts.get(draft)}
      data-draft={draft}
      onChange={({ target }) => isEdit || drafts.set(draft, target.value)}
    />
  ) : type === "file" ? (
    <FileInput {...input} {...common} />
  ) : (
    <input autoComplete="off" {...input} {...common} />
  );
  return (
    <div className={type === "checkbox" ? "field tick" : "field"}>
      <label htmlFor={id}>{label}</label>
      {control}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function CustomerField(): ReactNode {
  const choices = useCustomers().map((id): Choice => [id, id]);
  if (choices.length === 0) return null;
  return <Field label={say("customer")} name="customer" choices={[["", say("noCustomer")], ...choices]} />;
}

/** It stays open while its form is being sent, or nobody would hear that it failed. */
function Dialog({ title, onClose, children }: { title: string; onClose(): void; children: ReactNode }): ReactNode {
  const [dialog, id] = [useRef<HTMLDialogElement>(null), useId()];
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    dialog.current?.showModal();
    return () => opener?.focus();
  }, []);
  return (
    <dialog
      ref={dialog}
      aria-labelledby={id}
      onCancel={(event) => dialog.current?.querySelector("[aria-busy=true]") && event.preventDefault()}
      onClose={(event) => event.target === dialog.current && onClose()}
    >
      <h2 id={id}>{title}</h2>
      {children}
    </dialog>
  );
}

/** What came of an act whose button or form is no longer there to show it. */
const aftermath = new Store<{ title: string; shown: ReactNode } | null>(null);

const isGivenUp = (error: Error): boolean => error instanceof Refusal && /^passphrase_(needed|wrong)$/.test(error.code);

export function showRefusal(title: string, error: Error): void {
  if (!isGivenUp(error)) aftermath.set({ title, shown: <Notice of={error} /> });
}

/** Tells whether the component has left the page. */
function useIsGone(): () => boolean {
  const isGone = useRef(false);
  useEffect(() => {
    isGone.current = false;
    return () => {
      isGone.current = true;
    };
  }, []);
  return () => isGone.current;
}

interface FormProps {
  /** What the act is called, where its verb does not say enough. */
  title?: string;
  /** It is not sent off, but worked on further, so its long texts stay. */
  keepsDrafts?: boolean;
  /** It cannot be sent, for a reason that its children give. */
  isBarred?: boolean;
  verb: string;
  tone?: "primary" | "danger";
  /** It may give an element, which is then shown in the form's place. */
  act(form: Filled): Promise<unknown>;
  onClose?(): void;
  onEdit?(): void;
  children?: ReactNode;
}

/** What was typed stays if the act is refused. */
export function Form(props: FormProps): ReactNode {
  const { verb, title = verb, tone = "primary", keepsDrafts, isBarred, act, onClose, onEdit, children } = props;
  const isGone = useIsGone();
  // `isPending` changes only with the next render, and a second click can come before that.
  const isSending = useRef(false);
  const { mutate, isPending, error, data } = useMutation({
    async mutationFn(form: HTMLFormElement): Promise<unknown> {
      const keys = [...form.querySelectorAll("textarea")].map(({ dataset }) => dataset.draft ?? "");
      const filled = new Filled(form);
      latestAct.set(title);
      const outcome = await act(filled).catch((error: unknown) => Promise.reject(filled.naming(error)));
      if (!keepsDrafts) for (const key of keys) drafts.delete(key);
      return outcome;
    },
    onSuccess(outcome) {
      if (!isValidElement(outcome)) onClose?.();
      // It may be a secret that is shown once.
      else if (onClose && isGone()) aftermath.set({ title, shown: outcome });
    },
    onError: (refusal) => isGone() && showRefusal(title, refusal),
    onSettled() {
      isSending.current = false;
    },
  });
  const close = onClose && (
    <button type="button" disabled={isPending} onClick={onClose}>
      {say("close")}
    </button>
  );
  if (isValidElement(data)) {
    return (
      <div className="form" role="status">
        {data}
        <footer>{close}</footer>
      </div>
    );
  }
  return (
    <form
      className="form"
      onChange={onEdit}
      onSubmit={(event) => {
        event.preventDefault();
        if (isBarred || isPending || isSending.current) return;
        isSending.current = true;
        mutate(event.currentTarget);
      }}
    >
      {children}
      <Notice of={error} />
      <footer>
        {close}
        {!isBarred && (
          <button type="submit" className={tone} aria-busy={isPending}>
            {verb}
          </button>
        )}
      </footer>
    </form>
  );
}

type ActionProps = Omit<FormProps, "verb" | "onClose"> & {
  label: string;
  verb?: string;
  look?: string;
  about?: Subject;
};

/** The open dialog stands outside the page, so that no live update changes what it shows, or what it acts on. */
const opened = new Store<ActionProps | null>(null);
addEventListener("hashchange", () => opened.set(null));

export function Action(props: ActionProps): ReactNode {
  return (
    <button type="button" className={props.look} onClick={() => opened.set(props)}>
      {props.label}
    </button>
  );
}

function OpenAction(): ReactNode {
  const action = useStore(opened);
  const close = (): unknown => opened.value === action && opened.set(null);
  return (
    action && (
      <Dialog title={action.label} onClose={close}>
        {action.about && (
          <p className="subject">
            <b>{action.about.title}</b>
            <small>{action.about.note}</small>
          </p>
        )}
        <DraftScope value={action.about?.key}>
          <Form
            verb={action.label}
            title={[action.label, action.about?.title].filter(Boolean).join(" · ")}
            {...action}
            onClose={close}
          />
        </DraftScope>
      </Dialog>
    )
  );
}

export function ActionDialog(): ReactNode {
  const outcome = useStore(aftermath);
  const close = (): void => aftermath.set(null);
  return (
    <>
      <OpenAction />
      {outcome && (
        <Dialog title={outcome.title} onClose={close}>
          <div className="form">
            {outcome.shown}
            <footer>
              <button type="button" onClick={close}>
                {say("close")}
              </button>
            </footer>
          </div>
        </Dialog>
      )}
    </>
  );
}

/** `title` is what the act is called, where its label does not say enough. */
type ButtonProps = { label: string; title?: string; look?: string; disabled?: boolean; act(): Promise<unknown> };

/** It acts at once. */
export function Button({ label, title = label, look, disabled, act }: ButtonProps): ReactNode {
  const isGone = useIsGone();
  const { mutate, isPending, error } = useMutation({
    mutationFn(): Promise<unknown> {
      latestAct.set(title);
      return act();
    },
    onError: (refusal) => isGone() && showRefusal(title, refusal),
  });
  return (
    <>
      <button
        type="button"
        className={look}
        aria-disabled={disabled}
        aria-busy={isPending}
        onClick={() => disabled || isPending || mutate()}
      >
        {label}
      </button>
      <Notice of={error} />
    </>
  );
}

export function PassphraseDialog(): ReactNode {
  const wanted = useStore(passphraseWanted);
  return (
    wanted && (
      <Dialog title={say("passphraseTitle")} onClose={() => wanted.answer(null)}>
        <p className="subject">
          <b>{say("passphraseFor", { act: wanted.act })}</b>
        </p>
        <Form
          title={wanted.act}
          verb={say("confirm")}
          act={async (form) => wanted.answer(form.text("passphrase") ?? null)}
          onClose={() => wanted.answer(null)}
        >
          <Notice of={wanted.isWrong ? new Error(say("passphraseWrong")) : null} />
          <Field label={say("passphrase")} hint={say("passphraseWhy")} name="passphrase" type="password" required />
        </Form>
      </Dialog>
    )
  );
}

/** Long enough for the browser to have begun saving it. */
const KEPT_MS = 60_000;

async function save(url: string, name: string): Promise<void> {
  // A blob has this page's origin, so it must not have a type that a browser would show.
  const bytes = new Blob([await read(url, (response) => response.blob())], { type: "application/octet-stream" });
  const href = URL.createObjectURL(bytes);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}

/** A link cannot carry the session's secret, so the page fetches the file, and hands it to the browser. */
export function Download(props: { url: string; name: string; label: string; look?: string }): ReactNode {
  return <Button label={props.label} look={props.look} act={() => save(props.url, props.name)} />;
}
