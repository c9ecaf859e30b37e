import type { GroupKind } from "../kinds";
import { fieldPath, type FieldPath } from "../paths";
import type { ReferenceRule } from "../types";
import { KUBERNETES_RULES } from "./kubernetes";
import { CERT_MANAGER_RULES, GATEWAY_RULES, LINKERD_RULES } from "./mesh";
import type { Rule } from "./rule";
import { TRAEFIK_RULES } from "./traefik";

export const BUILT_IN_RULES: readonly Rule[] = [
  ...KUBERNETES_RULES,
  ...TRAEFIK_RULES,
  ...GATEWAY_RULES,
  ...LINKERD_RULES,
  ...CERT_MANAGER_RULES,
];

/** A rule with its path read: `key` is the field, in the objects at `parents`. */
export interface ReferenceField extends Rule {
  readonly parents: FieldPath;
  readonly key: string;
}

/** The reference fields of each kind. A field has one rule, the last, so that no name is renamed twice. */
export function referenceTable(extra: readonly ReferenceRule[] = []): Map<GroupKind, Map<string, ReferenceField>> {
  const table = new Map<GroupKind, Map<string, ReferenceField>>();
  for (const rule of [...BUILT_IN_RULES, ...extra]) {
    const path = fieldPath(rule.path);
    const fields = table.get(rule.from) ?? new Map<string, ReferenceField>();
    fields.set(path.join("\n"), { ...rule, parents: path.slice(0, -1), key: path.at(-1) ?? "" });
    table.set(rule.from, fields);
  }
  return table;
}
