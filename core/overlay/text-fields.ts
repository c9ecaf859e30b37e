/** Which fields of an object take only text. */
import { isRecord } from "../kubernetes/manifest";
import { API_KINDS, API_TYPES } from "./api-types";
import { kindOf, POD_SPECS } from "./kinds";

export const TEXT = "text";
export const TEXT_MAP = "Map";

/** A list has the type of its items, and `*` stands for any key of a map. */
const TYPES = new Map(
  Object.entries({
    ...API_TYPES,
    [TEXT_MAP]: "*",
    Custom: "metadata:ObjectMeta",
    CustomWorkload: "metadata:ObjectMeta spec:CustomWorkloadSpec",
    CustomWorkloadSpec: "selector:LabelSelector template:PodTemplateSpec",
  }).map(([type, fields]) => {
    const pairs = fields.split(" ").map((field) => field.split(":"));
    return [type, new Map(pairs.map(([name, itsType = TEXT]) => [name, itsType]))];
  }),
);

/** Whether Kubernetes itself defines this kind. */
export function isBuiltIn(kind: string): boolean {
  return Object.hasOwn(API_KINDS, kind);
}

export function typeOf(object: unknown): string {
  const { apiVersion, kind: name } = isRecord(object) ? object : ({} as Record<string, unknown>);
  const kind = typeof apiVersion === "string" && typeof name === "string" ? kindOf({ apiVersion, kind: name }) : "";
  return isBuiltIn(kind) ? API_KINDS[kind]! : Object.hasOwn(POD_SPECS, kind) ? "CustomWorkload" : "Custom";
}

/** Undefined for a field that is not known, or holds no text. */
export function fieldType(type: string | undefined, key: string): string | undefined {
  const fields = type === undefined ? undefined : TYPES.get(type);
  return fields?.get(key) ?? fields?.get("*");
}

/** A copy of an object in which a key without a value means what it does to kubectl: no labels, or empty text in a map of text. */
export function withoutNulls<T>(object: T, type: string | undefined = typeOf(object)): T {
  if (Array.isArray(object)) return object.map((item) => withoutNulls(item, type)) as T;
  if (!isRecord(object)) return object;
  const entries = Object.entries(object).flatMap(([key, value]) => {
    if (value === null && type === TEXT_MAP) return [[key, ""]];
    if (value === null && type === "ObjectMeta" && key !== "creationTimestamp") return [];
    const below = fieldType(type, key);
    return [[key, below ? withoutNulls(value, below) : value]];
  });
  return Object.fromEntries(entries) as T;
}
