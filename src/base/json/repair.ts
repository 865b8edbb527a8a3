// Repairs JSON that was typed in an editor or with an input method. Only punctuation and spaces between values change.

export interface RepairedObject {
  start: number;
  end: number;
  /** Null if it breaks off, or holds something that JSON cannot. */
  text: string | null;
}

const OPENING = /[{｛](?:[\s\u200b]|&nbsp;){0,200}["“”„＂]/g;
const PLAIN = /[ \t\r\n\d:[\]+.Eaeflnrstu-]+/y;
const ODD_SPACE = /[^\S \t\r\n]|\u200b|&nbsp;/y;
const BEFORE_CLOSER = /\s{0,200}[}\]]/y;
const IN_STRAIGHT = /[^"\\\n]*/y;
/** A string that opens with a curly quote ends at the next quote of any kind, so one inside it breaks the whole. */
const IN_CURLY = /[^"“”„＂\\\n]*/y;
/** In a straight string among curly ones, this may be where two strings met. */
const CURLY_JOINT = /[“”]\s{0,200}[,:，：]\s{0,200}[“”]/;
/** Text in which spaces were left as entities has the other entities too. */
const ENTITY = /&(nbsp|lt|gt|amp|quot|#\d+);/;
const QUOTES = '"“”„＂';
const FULL_WIDTH: Record<string, string> = { "｛": "{", "｝": "}", "［": "[", "］": "]", "：": ":", "，": "," };

function lengthAt(pattern: RegExp, text: string, index: number): number {
  pattern.lastIndex = index;
  return pattern.test(text) ? pattern.lastIndex - index : 0;
}

/** The index of the string's closing quote, or of the place where it breaks. */
function endOfString(text: string, start: number): number {
  const content = text[start] === '"' ? IN_STRAIGHT : IN_CURLY;
  let index = start + 1;
  for (;;) {
    index += lengthAt(content, text, index);
    if (text[index] !== "\\" || index + 1 >= text.length) return index;
    index += 2;
  }
}

function readObject(text: string, start: number): RepairedObject {
  const repaired: string[] = [];
  let [copied, index, depth] = [start, start, 0];
  const seen = { curls: false, joint: false, entityBetween: false, entityInside: false };
  const put = (mark: string, length: number = 1): void => {
    if (length !== 1 || mark !== text[index]) {
      repaired.push(text.slice(copied, index), mark);
      copied = index + length;
    }
    index += length;
  };
  while (index < text.length) {
    const given = text.charAt(index);
    const mark = FULL_WIDTH[given] ?? given;
    if (QUOTES.includes(mark)) {
      const end = endOfString(text, index);
      if (end >= text.length || !QUOTES.includes(text.charAt(end))) return { start, end, text: null };
      const content = text.slice(index + 1, end);
      seen.curls ||= mark !== '"';
      seen.joint ||= CURLY_JOINT.test(content);
      seen.entityInside ||= ENTITY.test(content);
      put('"');
      index = end;
      put('"');
    } else if (mark === "{" || mark === "}") {
      put(mark);
      depth += mark === "{" ? 1 : -1;
      if (depth > 0) continue;
      const isInDoubt = (seen.curls && seen.joint) || (seen.entityBetween && seen.entityInside);
      return { start, end: index, text: isInDoubt ? null : repaired.join("") + text.slice(copied, index) };
    } else if (mark === ",") put(lengthAt(BEFORE_CLOSER, text, index + 1) > 0 ? " " : ",");
    else if (mark !== given) put(mark);
    else {
      const [plain, odd] = [lengthAt(PLAIN, text, index), lengthAt(ODD_SPACE, text, index)];
      seen.entityBetween ||= odd > 1;
      if (plain > 0) index += plain;
      else if (odd > 0) put(" ", odd);
      else break;
    }
  }
  return { start, end: index, text: null };
}

/**
 * Each outermost span that opens as a JSON object, in linear time. Curly delimiters, full-width punctuation, odd
 * spaces and trailing commas are repaired. A line break inside a string is not, as it may or may not stand for a space.
 */
export function* repairedObjects(text: string): Generator<RepairedObject> {
  const opening = new RegExp(OPENING);
  for (let found = opening.exec(text); found; found = opening.exec(text)) {
    const object = readObject(text, found.index);
    opening.lastIndex = object.end;
    yield object;
  }
}
