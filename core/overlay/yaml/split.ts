/** From a file to the text of each document, so that a fault in one does not hide those in the next. */
import { decodeText } from "../../text";
import { SPLIT_IT, YAML_LIMITS } from "../limits";
import { PastLimit } from "./fault";

export interface DocumentText {
  readonly text: string;
  readonly firstLine: number;
}

export function* documentsIn(content: string | Uint8Array): Generator<DocumentText> {
  const whole = tidied(typeof content === "string" ? content : decoded(content));
  // kubectl also takes JSON objects that follow each other, as `jq` prints them.
  const boundary = /^\s{0,99}\{/.test(whole) ? /\n(?=---\s)|(?<=\})\n(?=\{)/g : /\n(?=---\s)/g;
  let [start, firstLine] = [0, 1];
  for (let count = 1; start < whole.length; count++) {
    if (count > YAML_LIMITS.documents) {
      throw new PastLimit(firstLine, `has more than ${YAML_LIMITS.documents} documents. ${SPLIT_IT}`);
    }
    const end = boundary.exec(whole) ? boundary.lastIndex : whole.length;
    const text = whole.slice(start, end);
    yield { text, firstLine };
    [start, firstLine] = [end, firstLine + occurrences(text, "\n")];
  }
}

/** YAML may be UTF-16, which is what `>` writes in Windows PowerShell. */
function decoded(bytes: Uint8Array): string {
  try {
    return decodeText(bytes);
  } catch {
    throw new PastLimit(0, "is not valid Unicode text. Save it as UTF-8.");
  }
}

function tidied(text: string): string {
  const breaks = Math.max(occurrences(text, "\n"), occurrences(text, "\r"));
  if (breaks + occurrences(text, "\\") + occurrences(text, "''") > YAML_LIMITS.lines) {
    throw new PastLimit(0, `has more than ${YAML_LIMITS.lines} lines and escapes. ${SPLIT_IT}`);
  }
  // Files that were joined with `cat` have a byte-order mark at the start of each. A directive would be cut off from
  // its document, and changes nothing.
  return text.replace(/\r\n?/g, "\n").replace(/^\uFEFF|^%YAML 1\.\d$/gm, "");
}

/** How often `part` occurs in `text`. The count stops once the limit is passed. */
function occurrences(text: string, part: string): number {
  let count = 0;
  for (let at = text.indexOf(part); at >= 0 && count <= YAML_LIMITS.lines; at = text.indexOf(part, at + part.length)) {
    count++;
  }
  return count;
}
