// Which of a run's files an agent's Markdown means, and how many pictures a document has room for.

import { fill, type Lang } from "../../catalogue/phrase.js";
import { reportWords } from "../../catalogue/report.js";
import { RUN_FILES } from "../../workflow/rules.js";
import type { ReportFile, Span } from "../shapes/index.js";
import { numberer } from "./files.js";

const MAX_PICTURE_BYTES = 5_000_000;
/** A picture counts each time that it is shown. */
const MAX_PICTURES_BYTES = 20_000_000;

/** Gives the file that a link or a picture in one step's output names. */
export type FindFile = (target: string) => ReportFile | undefined;

const keyOf = (name: string): string => name.normalize().toLowerCase();

/** An agent knows its file by a path of its own, such as `./out/chart.svg`. What is on the web is no file of ours. */
function namesIn(target: string): string[] {
  if (target.length > 1024 || /^(https?:|data:|\/\/)/i.test(target)) return [];
  const name = target.split(/[/\\:]/).at(-1) ?? "";
  try {
    return [name, decodeURIComponent(name)].map(keyOf);
  } catch {
    return [keyOf(name)];
  }
}

export class Pictures {
  /** The hashes of those that the document shows. */
  readonly shown = new Set<string>();
  readonly #lang: Lang;
  readonly #files: ReportFile[];
  /** By a step, an item, or the list of that item. */
  readonly #byMaker = new Map<string, ReportFile[]>();
  readonly #byName: Map<string, ReportFile>;
  #leftBytes = MAX_PICTURES_BYTES;

  constructor(files: ReportFile[], lang: Lang) {
    this.#lang = lang;
    this.#files = files;
    this.#byName = new Map(files.map((file) => [keyOf(file.uniqueName), file]));
    for (const file of files) {
      const maker = file.stepId ?? RUN_FILES;
      for (const id of new Set([maker, maker.replace(/\[\d+\]$/, "")]))
        if (this.#byMaker.get(id)?.push(file) === undefined) this.#byMaker.set(id, [file]);
    }
  }

  /** A name means first the step's own file, then one that it was given, as it knew that, and then any of the run's. */
  finders(filesFrom: string[]): (stepId: string) => FindFile {
    const unique = numberer();
    const given = new Map(
      filesFrom.flatMap((id) => this.#byMaker.get(id) ?? []).map((file) => [keyOf(unique(file.name)), file]),
    );
    return (stepId) => {
      const own = new Map(this.#byMaker.get(stepId)?.map((file) => [keyOf(file.name), file]));
      return (target) =>
        namesIn(target)
          .map((name) => own.get(name) ?? given.get(name) ?? this.#byName.get(name))
          .find(Boolean);
    };
  }

  /** The picture, or words that say why it is not there. */
  place({ uniqueName: name, sha256, sizeBytes, pictureType }: ReportFile, alt: string): Span {
    if (pictureType === null) return alt ? fill(reportWords.withDetail, this.#lang, { name: alt, detail: name }) : name;
    if (sizeBytes > Math.min(MAX_PICTURE_BYTES, this.#leftBytes))
      return fill(reportWords.pictureTooLarge, this.#lang, { name });
    this.#leftBytes -= sizeBytes;
    this.shown.add(sha256);
    return { kind: "picture", sha256, name, alt: alt || name };
  }

  /** Those that nothing has placed so far. */
  *unplaced(): Generator<ReportFile> {
    for (const file of this.#files) if (file.pictureType !== null && !this.shown.has(file.sha256)) yield file;
  }
}
