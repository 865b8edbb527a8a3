// The language and the theme. Each follows the browser until it is chosen.

import { type Lang, langOf } from "../../src/catalogue/phrase.js";
import { Store, storage } from "./store.js";

/** A browser may forbid storage. A choice then lasts for the visit. */
function stored<Value extends string>(
  name: string,
  read: (kept: string | null) => Value,
  apply: (value: Value) => void,
): Store<Value> {
  const store = new Store(read(storage?.getItem(name) ?? null));
  apply(store.value);
  store.subscribe(() => {
    apply(store.value);
    storage?.setItem(name, store.value);
  });
  return store;
}

export const THEMES = ["auto", "light", "dark"] as const;

export const lang: Store<Lang> = stored(
  "lang",
  (kept) => langOf(kept ?? navigator.language),
  (value) => document.documentElement.setAttribute("lang", value === "zh" ? "zh-CN" : "en"),
);

export const theme: Store<(typeof THEMES)[number]> = stored(
  "theme",
  (kept) => THEMES.find((each) => each === kept) ?? "auto",
  (value) => document.documentElement.setAttribute("data-theme", value),
);
