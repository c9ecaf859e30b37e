/** Values reach a policy before the API server has checked them. These tell whether one is known and well formed. */
import { isRecord } from "../../core/kubernetes/manifest";
import type { LabelSelector } from "../../core/kubernetes/selectors";
import type { AdmissionRule } from "../../core/linkerd/catalogue";
import { isKnown } from "./unknown";

const listOf = (value: unknown, isItem: (item: unknown) => boolean): boolean =>
  value === undefined || (Array.isArray(value) && value.every(isItem));
const isTextList = (value: unknown): boolean => listOf(value, (item) => typeof item === "string");

export function isSelector(value: unknown): value is LabelSelector | undefined {
  if (value === undefined) return true;
  const isTerm = (term: unknown): boolean => isRecord(term) && isTextList(term.values);
  return isRecord(value) && isKnown(value) && listOf(value.matchExpressions, isTerm);
}

export function isRuleList(value: unknown): value is AdmissionRule[] | undefined {
  const isRule = (rule: unknown): boolean =>
    isRecord(rule) && [rule.operations, rule.apiGroups, rule.apiVersions, rule.resources].every(isTextList);
  return isKnown(value) && listOf(value, isRule);
}
