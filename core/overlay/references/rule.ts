import type { GroupKind } from "../kinds";
import type { ReferenceRule } from "../types";

/** How a field's text holds a name. */
export enum Notation {
  /** `name`, or `namespace/name`. */
  Plain,
  /** `name`, or `namespace-name@kubernetescrd`, in a list with commas. Other providers' names are not objects. */
  Traefik,
  /** `name.namespace.svc...` and `name.namespace.serviceaccount...`. */
  Dns,
}

/** A rule of the built-in table, which can say a little more than a user's. */
export interface Rule extends ReferenceRule {
  readonly notation?: Notation;
  /** The kinds that the field may name, where the object that holds it decides in a way of its own. */
  readonly targets?: (holder: Record<string, unknown>) => readonly GroupKind[];
  /** The API server wants the namespace beside the name, so it is added where it is missing. */
  readonly needsNamespace?: boolean;
  /** Whether the reference moves with its namespace even though its target is not among the manifests. */
  readonly movesAlone?: (name: string) => boolean;
}

/** One rule for each referrer and path. */
export function rules(
  from: GroupKind | readonly GroupKind[],
  to: GroupKind | undefined,
  paths: readonly string[],
  details: Omit<Rule, keyof ReferenceRule> = {},
): Rule[] {
  return [from].flat().flatMap((referrer) => paths.map((path) => ({ from: referrer, to, path, ...details })));
}

/** Each of `fields` below each of `parents`. */
export function below(parents: string | readonly string[], ...fields: string[]): string[] {
  return [parents].flat().flatMap((parent) => fields.map((field) => `${parent}.${field}`));
}

export function annotations(...keys: string[]): string[] {
  return keys.map((key) => `metadata.annotations["${key}"]`);
}
