// The steps as a graph.

interface Vertex {
  id: string;
  needs: string[];
}

/** By step: those that need it. */
export function dependentsOf(steps: Vertex[]): Map<string, string[]> {
  const dependents = new Map(steps.map(({ id }): [string, string[]] => [id, []]));
  for (const { id, needs } of steps) for (const need of needs) dependents.get(need)?.push(id);
  return dependents;
}

/** Steps that each need the next, and end where they began. Null if there are none. */
export function cycleIn(steps: Vertex[]): string[] | null {
  const dependents = dependentsOf(steps);
  const left = new Map(steps.map(({ id, needs }) => [id, new Set(needs)]));
  const free = steps.filter(({ needs }) => needs.length === 0).map(({ id }) => id);
  for (const id of free) {
    left.delete(id);
    for (const next of dependents.get(id) ?? [])
      if (left.get(next)?.delete(id) && left.get(next)?.size === 0) free.push(next);
  }
  const walked: string[] = [];
  let [at] = left.keys();
  for (; at !== undefined && !walked.includes(at); [at] = left.get(at) ?? []) walked.push(at);
  return at === undefined ? null : [...walked.slice(walked.indexOf(at)), at];
}

/** The steps that `id` needs, directly or by way of others. */
export function stepsBefore(needsOf: ReadonlyMap<string, string[]>, id: string): Set<string> {
  const earlier = new Set(needsOf.get(id));
  for (const each of earlier) for (const need of needsOf.get(each) ?? []) earlier.add(need);
  return earlier;
}
