// Where the reader is. All of it is in the URL's fragment, filters too.

import type { TaskView } from "../../src/view/shapes/index.js";
import { Store, useStore } from "./store.js";

export type Query = Record<string, string | number | boolean | null | undefined>;

export interface PageLocation {
  /** The path's segments. */
  path: string[];
  query: Record<string, string | undefined>;
}

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

function parse(): PageLocation {
  const [, path = "", search] = /^#?([^?]*)\??(.*)/s.exec(location.hash) ?? [];
  return { path: path.split("/").filter(Boolean).map(decoded), query: Object.fromEntries(new URLSearchParams(search)) };
}

const current = new Store(parse());
addEventListener("hashchange", () => current.set(parse()));

export const useLocation = (): PageLocation => useStore(current);

/** Which page is open, whatever its filters. */
export const pathNow = (): string => location.hash.split("?")[0] ?? "";

/** Each segment is encoded, so no id can name another path. Empty values are left out. */
export function addressOf(path: string[], query: Query = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value || value === 0 ? [[name, String(value)]] : []));
  return path.map(encodeURIComponent).join("/") + (given.length > 0 ? `?${new URLSearchParams(given)}` : "");
}

export const linkTo = (path: string[], query?: Query): string => `#/${addressOf(path, query)}`;

export function go(link: string): void {
  location.hash = link;
}

/** A change of filter starts at the first page again. */
export function setFilter(changes: Query): void {
  history.replaceState(null, "", linkTo(current.value.path, { ...current.value.query, page: null, ...changes }));
  current.set(parse());
}

export type TaskAddress = { taskId: string; role?: TaskView["role"]; counterpartyId?: string | null };

/** Requesters choose their own ids, so an incoming task is also named by its peer. */
export function whichTask({ role, counterpartyId }: TaskAddress): { role?: TaskView["role"]; peer?: string } {
  return { role, peer: role !== "requester" && counterpartyId ? `@${counterpartyId}` : undefined };
}

export const taskLink = (task: TaskAddress): string => linkTo(["tasks", task.taskId], whichTask(task));
