import { distance } from "fastest-levenshtein";
import { INJECT_ANNOTATION } from "../../core/linkerd/names";
import { quote } from "../../core/problems";
import { violation } from "../finding";
import type { Rule } from "../rule";
import { at, fieldsAt } from "../stack/unknown";
import { FORMATS } from "../workloads/annotations";

const KEYS = [...FORMATS.keys(), INJECT_ANNOTATION];
const MOST_SLIPS = 2;
const nameIn = (key: string): string => key.slice(key.indexOf("/"));

export const configAnnotations: Rule = {
  name: "config-annotations",
  description: "An annotation for Linkerd's proxy must be spelt right, and have a value that Linkerd can read.",
  *checkObject(object) {
    for (const [key, value] of Object.entries(
      fieldsAt(object.pod ? at(object.pod, "metadata") : object.metadata, "annotations"),
    )) {
      const [pattern, advice] = FORMATS.get(key) ?? [];
      if (pattern && typeof value === "string" && value !== "" && !pattern.test(value))
        yield* violation(object, `has ${key}: ${quote(value)}, which Linkerd cannot read: ${advice}.`);
      if (KEYS.includes(key) || !/link|l5d/i.test(key)) continue;
      // Any other key may be a later release's, or a vendor's.
      const near = KEYS.filter((one) => distance(key.toLowerCase(), one) <= MOST_SLIPS).sort(
        (a, b) => distance(key, a) - distance(key, b),
      );
      const guess =
        near[0] ??
        KEYS.find(
          (one) =>
            /^(config\.(\w+\.)?)?linkerd\.io\//.test(key) &&
            nameIn(one) === nameIn(key) &&
            key !== "linkerd.io/proxy-version",
        );
      yield* violation(object, guess && `has the annotation ${key}, which Linkerd ignores. Did you mean ${guess}?`);
    }
  },
};
