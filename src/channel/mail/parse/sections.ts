// Parts a body into what its sender wrote and the earlier mails that it quotes or forwards.

const MAX_MARKER_LENGTH = 300;
const HEADER_LINES = 6;

const QUOTED = /^ {0,3}[>＞]/;
/** Such as `"original": {`, which is no divider. */
const OF_JSON = /^[\s{[]*["“”]/;
const FORWARD =
  /^[^\p{L}]*(forwarded message|begin forwarded message|(下面是被)?转发的?邮件(信息)?|轉寄的?郵件)[^\p{L}]*$/iu;
const ORIGINAL = /^[^\p{L}]*(original( message)?|replied message|原始[邮郵]件|回复的原邮件)[^\p{L}]*$/iu;
const WROTE = /(wrote|写道|寫道|schrieb|a écrit) ?[:：]\s*$/i;
const DATE = /\d:\d\d|\b20\d\d\b|\d[/月]\d|^On \d/;
const ADDRESS = /\w@\w/;
/** A header's line in any language. */
const LABEL = /^[\s*|]*\p{L}[\p{L} ]{0,15}\*?[:：]/u;
const FROM = /^[\s*|]*(from|发件人|發件人|寄件者|von|de)[\s*]*[:：|]/i;
const NEXT_HEADER =
  /^[\s*|]*(sent|date|to|subject|发送时间|发送日期|日期|收件[人者]|主[题題旨]|gesendet|envoyé)[\s*]*[:：|]/i;

/** Stands for a line with quote marks. No JSON can run on across it. */
const LEFT_OUT = "…";

export interface Section {
  /** Without the lines that have quote marks. */
  text: string;
  /** The line that names its author. Null for the mail's own text, and empty where no line does. */
  author: string | null;
  isForwarded: boolean;
}

/** `near` gives the line that many below, or above. */
function opensHeaders(line: string, near: (ahead: number) => string): boolean {
  if (
    FROM.test(line) &&
    /\p{L}/u.test(line.replace(FROM, "")) &&
    [1, 2, 3, 4].some((ahead) => NEXT_HEADER.test(near(ahead)))
  )
    return true;
  if (!LABEL.test(line) || LABEL.test(near(-1)) || !LABEL.test(near(1))) return false;
  return /^[_-]{20}/.test(near(-1)) || (LABEL.test(near(2)) && [0, 1, 2].some((ahead) => ADDRESS.test(near(ahead))));
}

/** The first section is the mail's own text. */
export function sectionsOf(body: string): Section[] {
  const lines = body.split("\n");
  const marker = (index: number): string => {
    const line = lines[index] ?? "";
    return line.length > MAX_MARKER_LENGTH || OF_JSON.test(line) ? "" : line.replaceAll("&nbsp;", " ");
  };
  const following = (index: number): string[] => lines.slice(index + 1, index + HEADER_LINES);
  const starts: (Omit<Section, "text"> & { index: number })[] = [{ index: 0, author: null, isForwarded: false }];
  for (const [index, given] of lines.entries()) {
    if (QUOTED.test(given)) lines[index] = LEFT_OUT;
    const [line, last] = [marker(index), starts.at(-1)];
    if (line.length < 3 || !last) continue;
    // Apple Mail puts quote marks on a forward, which are then no sign of a reply.
    if (FORWARD.test(line)) unquote(lines, index + 1);
    if (FORWARD.test(line) || ORIGINAL.test(line)) starts.push({ index, author: "", isForwarded: FORWARD.test(line) });
    else if (opensHeaders(line, (ahead) => marker(index + ahead))) {
      if (index - last.index >= HEADER_LINES || last.author === null)
        starts.push({ index, author: line, isForwarded: false });
      else last.author ||= line;
    } else if (/[:：]\s*$/.test(line) && !QUOTED.test(following(index).find((next) => next.trim()) ?? ">")) {
      // Gmail wraps its own line of attribution.
      const author = marker(index - 1)
        .trimEnd()
        .endsWith(".")
        ? line
        : `${marker(index - 1)} ${line}`;
      if (DATE.test(author) && (WROTE.test(line) || ADDRESS.test(author)))
        starts.push({ index, author, isForwarded: false });
    }
  }
  return starts.map(({ index, ...section }, place) => ({
    ...section,
    text: lines.slice(index, starts[place + 1]?.index).join("\n"),
  }));
}

/** Takes one level of quote marks off the block that follows, if it opens with a From line. */
function unquote(lines: string[], start: number): void {
  const bare = (index: number): string => (lines[index] ?? "").replace(/^> ?/, "");
  const first = [start, start + 1, start + 2].find((index) => bare(index).trim() !== "");
  if (first === undefined || !FROM.test(bare(first).slice(0, MAX_MARKER_LENGTH))) return;
  for (let index = first; lines[index]?.startsWith(">"); index++) lines[index] = bare(index);
}
