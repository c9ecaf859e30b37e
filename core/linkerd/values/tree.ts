/** Helm's values as a tree. A list is one value, as it is for Helm. */
import { isDeepStrictEqual } from "node:util";
import { isRecord } from "../../kubernetes/manifest";

export type Values = Record<string, unknown>;
export type Leaf = readonly [path: readonly string[], value: unknown];

/** As Helm merges: maps by key, and anything else whole. */
export function mergeValues(base: Values, over: Values): Values {
  const merged = Object.entries(over).map(([key, value]) => {
    const below = Object.hasOwn(base, key) ? base[key] : undefined;
    return [key, isRecord(below) && isRecord(value) ? mergeValues(below, value) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}

export function leavesOf(value: unknown, path: readonly string[] = []): Leaf[] {
  if (!isRecord(value)) return [[path, value]];
  return Object.entries(value).flatMap(([key, item]) => leavesOf(item, [...path, key]));
}

export function fromLeaves(leaves: readonly Leaf[]): Values {
  const nested = leaves.map(([path, value]) => path.reduceRight((inner, key) => ({ [key]: inner }), value) as Values);
  return nested.reduce(mergeValues, {});
}

export function without(values: Values, [key, ...rest]: readonly string[]): Values {
  const { [key!]: below, ...others } = values;
  return rest.length > 0 ? { ...others, [key!]: without(below as Values, rest) } : others;
}

/** What a template's `if` takes for nothing. */
export function isUnset(value: unknown): boolean {
  return typeof value === "object" && value !== null ? Object.values(value).length === 0 : !value;
}

/** A template writes the number 1 and the text "1" alike. */
export function isSameValue(a: unknown, b: unknown): boolean {
  if (isUnset(a) || isUnset(b)) return isUnset(a) && isUnset(b);
  return typeof a === "object" || typeof b === "object" ? isDeepStrictEqual(a, b) : String(a) === String(b);
}
