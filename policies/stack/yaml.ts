import { isRecord } from "../../core/kubernetes/manifest";
import { type Fields, snapshot } from "./unknown";

const parsed = new Map<string, Fields | undefined>();

/** Undefined for text that is no YAML map. Each text is parsed once, although the rules run many times. */
export function readMap(text: string): Fields | undefined {
  if (!parsed.has(text)) parsed.set(text, parse(text));
  return parsed.get(text);
}

function parse(text: string): Fields | undefined {
  // The parser is loaded here because most stacks need none, and loading it is a visible share of a preview.
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const value = (require("../../core/yaml") as typeof import("../../core/yaml")).readYaml(text);
  try {
    return isRecord(value) ? (snapshot(value) as Fields) : undefined;
  } catch {
    // The text has a circular alias.
    return undefined;
  }
}
