/** Which objects a patch's `target` selects. */
import { z } from "zod";
import { plain } from "../../args/facts";
import { type LabelSelector, type SelectorRequirement, selects } from "../../kubernetes/selectors";
import type { Entry } from "../inventory";
import { groupOf } from "../kinds";
import type { PatchTarget } from "./types";

const KEY = "([\\w./-]+)";
const TERMS: readonly [pattern: RegExp, operator: string][] = [
  [RegExp(`^${KEY}\\s*==?\\s*([\\w.-]*)$`), "In"],
  [RegExp(`^${KEY}\\s*!=\\s*([\\w.-]*)$`), "NotIn"],
  [RegExp(`^${KEY}\\s+in\\s*\\(([\\w.,\\s-]*)\\)$`), "In"],
  [RegExp(`^${KEY}\\s+notin\\s*\\(([\\w.,\\s-]*)\\)$`), "NotIn"],
  [RegExp(`^${KEY}$`), "Exists"],
  [RegExp(`^!\\s*${KEY}$`), "DoesNotExist"],
];

function parseTerm(term: string): SelectorRequirement | undefined {
  for (const [pattern, operator] of TERMS) {
    const [, key, values] = pattern.exec(term.trim()) ?? [];
    if (key) return { key, operator, values: values?.split(",").map((value) => value.trim()) };
  }
  return undefined;
}

/** Undefined if the text is not a selector. */
function parseSelector(text = ""): LabelSelector | undefined {
  const terms = text.trim() === "" ? [] : text.split(/,(?![^(]*\))/).map(parseTerm);
  return terms.every((term) => term !== undefined) ? { matchExpressions: terms } : undefined;
}

/** Undefined if the text is not a regular expression. An empty one matches anything. */
function parsePattern(text?: string): RegExp | undefined {
  try {
    return RegExp(text ? `^(?:${text})$` : "");
  } catch {
    return undefined;
  }
}

const pattern = plain(z.stringFormat("pattern", parsePattern, 'use a name, or a regular expression such as "shop-.*"'));
const selector = plain(
  z.stringFormat("selector", parseSelector, 'use a selector such as "app=shop,tier in (web,api)"'),
);

export const targetSchema = z
  .strictObject({
    ...{ group: pattern, version: pattern, kind: pattern, name: pattern, namespace: pattern },
    ...{ labelSelector: selector, annotationSelector: selector },
  })
  .partial();

/** An object that an earlier patch has renamed or moved answers to both identities. */
export function matcherOf(target: PatchTarget): (entry: Entry) => boolean {
  const patterns = [target.group, target.version, target.kind, target.name, target.namespace].map(parsePattern);
  const [labels, annotations] = [target.labelSelector, target.annotationSelector].map(parseSelector);
  return ({ object: { apiVersion, kind, metadata }, name, namespace, declared }) => {
    const values = [
      [groupOf(apiVersion)],
      [apiVersion.split("/").at(-1)],
      [kind],
      [name, declared.name],
      [namespace, declared.namespace],
    ];
    return (
      patterns.every((wanted, index) => values[index]!.some((value) => wanted!.test(value ?? ""))) &&
      selects(labels, metadata.labels ?? {}) &&
      selects(annotations, metadata.annotations ?? {})
    );
  };
}
