// What this machine has that could do tasks. Looking starts no program, and asks no model anything.

import which from "which";
import { abortAfter } from "../base/async.js";
import { isObject, tryParseJson } from "../base/json/json.js";
import { outboundFetch } from "../base/net/outbound.js";
import { SECOND_MS } from "../base/time.js";

const OLLAMA_PORT = 11_434;
const ANSWER_MS = 3 * SECOND_MS;

/** OLLAMA_HOST may lack its scheme, its host or its port, and may be the address that the server binds. */
export function ollamaUrl(given: string = ""): string | null {
  const [, scheme, host, port, path] = /^(?:(https?):\/\/)?(\[.*\]|[^:/]*)(?::(\d+))?(\/.*)?$/.exec(given.trim()) ?? [];
  if (host === undefined) return null;
  const name = ["", "0.0.0.0", "[::]"].includes(host) ? "127.0.0.1" : host;
  const url = `${scheme ?? "http"}://${name}${port ? `:${port}` : scheme ? "" : `:${OLLAMA_PORT}`}${path ?? ""}`;
  return URL.canParse(url) ? url.replace(/\/+$/, "") : null;
}

/** Null if none answers. A model that only makes embeddings can do no task, and is left out. */
export async function findOllama(stop: AbortSignal): Promise<{ baseUrl: string; models: string[] } | null> {
  const url = ollamaUrl(process.env.OLLAMA_HOST);
  if (!url) return null;
  const said = await outboundFetch(`${url}/api/tags`, { signal: abortAfter(stop, ANSWER_MS) })
    .then((response) => response.text())
    .then(tryParseJson, () => null);
  if (!isObject(said) || !Array.isArray(said.models)) return null;
  const names = said.models.flatMap((each) => (isObject(each) && typeof each.name === "string" ? each.name : []));
  return { baseUrl: `${url}/v1`, models: names.filter((name) => !/embed/i.test(name)) };
}

/** Those of the agents whose programs are on the PATH. */
export function findAgents<Name extends string>(programs: Record<Name, string>): { name: Name; program: string }[] {
  return (Object.keys(programs) as Name[]).flatMap((name) => {
    const program = which.sync(programs[name], { nothrow: true });
    return program ? { name, program } : [];
  });
}
