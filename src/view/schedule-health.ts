// The schedules that cannot start their work. Every command loads this, so it works out no times.

import { explain, problem } from "../base/error.js";
import type { Lang } from "../catalogue/phrase.js";
import { listSchedules } from "../schedule/queries.js";
import type { Db } from "../store/schema.js";
import type { StatusView } from "./shapes/index.js";

export async function failingSchedules(db: Db, lang: Lang): Promise<StatusView["failingSchedules"]> {
  return (await listSchedules(db)).flatMap(({ name, nextAtMs, trouble }) => {
    if (!trouble || nextAtMs === null) return [];
    const [head, why] = [explain(problem("in_schedule", { name }), lang), explain(trouble, lang)];
    return { name, problem: { ...why, message: head.message + why.message, remedy: `${why.remedy} ${head.remedy}` } };
  });
}
