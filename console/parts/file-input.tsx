import { type InputHTMLAttributes, type ReactNode, useRef, useState } from "react";
import { say } from "../lib/words.js";
import { unchoose } from "./filled.js";

/** A browser's own has no way to undo a choice, and ignores a file that is chosen again after it has changed. */
export function FileInput(props: InputHTMLAttributes<HTMLInputElement>): ReactNode {
  const [input, [count, setCount]] = [useRef<HTMLInputElement>(null), useState(0)];
  const empty = (): void => {
    if (input.current && count > 0) unchoose(input.current);
    input.current?.focus();
  };
  return (
    <div className="row chosen">
      <input
        {...props}
        ref={input}
        onClick={empty}
        onChange={(event) => {
          setCount(event.target.files?.length ?? 0);
          props.onChange?.(event);
        }}
      />
      {count > 0 && (
        <button type="button" className="quiet" onClick={empty}>
          {say(count > 1 ? "removeFiles" : "removeFile")}
        </button>
      )}
    </div>
  );
}
