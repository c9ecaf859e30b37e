/** A chart's values, from all the places that a tool takes them. */
import { isRecord } from "../../core/kubernetes/manifest";
import { quote } from "../../core/problems";
import { parsePath, type Path } from "../../core/paths";
import { at, type Fields, fieldsAt, listAt, UNKNOWN } from "../stack/unknown";
import { readMap } from "../stack/yaml";

export type Layer =
  | { readonly values: Fields }
  | { readonly path: Path; readonly value: unknown }
  /** A file in the chart, or beside it. */
  | { readonly file: string }
  /** What keeps the values from being seen, as a message names it. */
  | { readonly hidden: string };

export const NOT_KNOWN_YET = "values that are not known yet";

export interface Values {
  readonly values: Fields;
  /** If there are any, a value that is absent may be set there. */
  readonly hidden: readonly string[];
}

/** Values that are given as a map, or as YAML text. `source` names them if they cannot be read. */
export function layerOf(given: unknown, source: string): Layer {
  if (given === UNKNOWN) return { hidden: NOT_KNOWN_YET };
  const values = typeof given === "string" ? readMap(given) : (given ?? {});
  return isRecord(values) ? { values } : { hidden: `${source}, which is no YAML map` };
}

/** A list that may be unknown, as layers. */
export function layersOf(list: unknown, toLayer: (item: unknown) => Layer): Layer[] {
  const each = (item: unknown): Layer => (item === UNKNOWN ? { hidden: NOT_KNOWN_YET } : toLayer(item));
  return (list === UNKNOWN ? [list] : listAt(list)).map(each);
}

export function fileLayers(files: unknown): Layer[] {
  return layersOf(files, (file) => ({ file: String(file) }));
}

/** As Helm's `--set`, or `--set-string`, reads it. */
export function setLayer(path: unknown, text: unknown, isString = false): Layer {
  if (typeof path !== "string") return { hidden: NOT_KNOWN_YET };
  const typed = (word: string): unknown => {
    if (isString) return word;
    if (/^(true|false|null)$/i.test(word)) return JSON.parse(word.toLowerCase()) ?? undefined;
    return /^(0|-?[1-9]\d*)$/.test(word) ? Number(word) : word;
  };
  if (typeof text !== "string") return { path: parsePath(path), value: text };
  const list = /^\{(.*)\}$/s.exec(text)?.[1];
  return { path: parsePath(path), value: list === undefined ? typed(text) : list.split(",").map(typed) };
}

/** `files` are those whose content is known, by name. */
export function valuesOf(layers: readonly Layer[], files: ReadonlyMap<string, Fields> = new Map()): Values {
  let values: Fields = {};
  const hidden = new Set<string>();
  for (const layer of layers) {
    if ("path" in layer) {
      // An item of a list says nothing of the others.
      const list = layer.path.findIndex((step) => typeof step === "number");
      const isPart = list >= 0 && hidden.size > 0 && !Array.isArray(at(values, ...layer.path.slice(0, list)));
      values = fieldsAt(
        isPart ? set(values, layer.path.slice(0, list), UNKNOWN) : set(values, layer.path, layer.value),
      );
      continue;
    }
    const seen = "values" in layer ? layer.values : "file" in layer && files.get(layer.file.replace(/^\.\//, ""));
    if (!seen) hidden.add("file" in layer ? describeFile(layer.file) : (layer as { hidden: string }).hidden);
    values = fieldsAt(seen ? overlay(values, seen) : obscured(values));
  }
  return { values, hidden: [...hidden] };
}

/** A URL may carry a password or a token. */
function describeFile(file: string): string {
  return `the file ${quote(file.replace(/^\w+:\/\/[^/]*|\?.*/gs, ""))}`;
}

/** As Helm merges values: a null, which is a key without a value here, takes out what was below it. */
export function overlay(base: unknown, over: unknown): unknown {
  if (!isRecord(base) || !isRecord(over)) return over;
  const entries = Object.entries(over).map(([key, value]) => [key, overlay(base[key], value)]);
  return { ...base, ...Object.fromEntries(entries) };
}

/** What is left of values that something unseen may override. */
function obscured(value: unknown): unknown {
  if (!isRecord(value)) return UNKNOWN;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, obscured(inner)]));
}

/** Helm refuses an index beyond this. */
const LAST_INDEX = 65_536;

function set(base: unknown, [step, ...rest]: Path, value: unknown): unknown {
  if (step === undefined) return value;
  const inner = set(base === UNKNOWN ? undefined : at(base, step), rest, value);
  if (typeof step === "string") return { ...fieldsAt(base), [step]: inner };
  return step > LAST_INDEX ? UNKNOWN : Object.assign([...listAt(base)], { [step]: inner });
}
