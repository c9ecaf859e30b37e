/** Keys among a chart's values that nearly are one which the chart reads. Helm ignores them in silence. */
import { distance } from "fastest-levenshtein";
import { isRecord } from "../../kubernetes/manifest";
import { valueAt } from "../../overlay/paths";
import { CHART_KEYS } from "./keys";
import type { Values } from "./tree";

export interface NearMiss {
  readonly path: readonly string[];
  /** The dotted path that was probably meant. */
  readonly guess: string;
}

const PROBE = "failureThreshold initialDelaySeconds periodSeconds successThreshold timeoutSeconds";
const RESOURCES = /(^|\.)(\w+R|r)esources/.source;
/** Shorter names, such as `enabled`, say nothing of where they belong. */
const TELLING_LENGTH = 12;

/** `own` are the values in the chart's own file, which tell of a vendor's keys. */
export function nearMisses(chart: string, values: Values, own: Values = {}): NearMiss[] {
  const table = CHART_KEYS[chart] ?? {};
  const listed = Object.entries(table).flatMap(([parent, keys]) =>
    keys.split(/\s+/).map((key) => [...parent.split(".").filter(Boolean), key]),
  );
  const isKnown = (path: readonly string[]): boolean => listed.some((one) => startsWith(one, path));

  function keysBelow(parent: readonly string[]): string[] {
    const name = parent.join(".");
    if (chart !== "linkerd-multicluster" && RegExp(`${RESOURCES}$`).test(name))
      return ["cpu", "memory", "ephemeral-storage"];
    if (RegExp(`${RESOURCES}\\.(cpu|memory|ephemeral-storage)$`).test(name)) return ["limit", "request"];
    if (name.endsWith("Probe")) return PROBE.split(" ");
    const known = listed.flatMap((path) => (startsWith(path, parent) ? (path[parent.length] ?? []) : []));
    const vendors = valueAt(own, ...parent);
    const isFreeForm = known.length === 0 && isKnown(parent);
    return isFreeForm ? [] : [...known, ...Object.keys(isRecord(vendors) ? vendors : {})];
  }

  function walk(map: Values, parent: readonly string[]): NearMiss[] {
    const keys = keysBelow(parent);
    return Object.entries(keys.length > 0 ? map : {}).flatMap(([key, value]): NearMiss[] => {
      const path = [...parent, key];
      if (keys.includes(key)) return isRecord(value) ? walk(value, path) : [];
      const near = nearest(key, keys);
      const homes = key.length < TELLING_LENGTH ? [] : listed.filter((one) => one.at(-1) === key);
      if (near) return [{ path, guess: [...parent, near].join(".") }];
      if (key.includes(".") && isKnown([...parent, ...key.split(".")]))
        return [{ path, guess: `${path.join(".")}, as maps inside one another` }];
      return homes.length === 1 ? [{ path, guess: homes[0]!.join(".") }] : [];
    });
  }
  return walk(values, []);
}

function startsWith(path: readonly string[], start: readonly string[]): boolean {
  return start.every((key, index) => path[index] === key);
}

/** Stricter than for args: an unknown key may well be a vendor's. Two letters that have changed places are one slip. */
function nearest(key: string, candidates: readonly string[]): string | undefined {
  const plain = (text: string): string => text.toLowerCase().replace(/[-_\s]/g, "");
  const letters = (text: string): string => [...plain(text)].sort().join("");
  const slips = (candidate: string): number =>
    distance(plain(key), plain(candidate)) - Number(letters(key) === letters(candidate));
  const most = key.length < 8 ? 1 : 2;
  return candidates.filter((candidate) => slips(candidate) <= most).sort((a, b) => slips(a) - slips(b))[0];
}
