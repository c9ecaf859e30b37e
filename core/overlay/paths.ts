import { isRecord } from "../kubernetes/manifest";
import { parsePath } from "../paths";

/** The keys that lead to a field. Lists on the way need no key: every item is followed. */
export type FieldPath = readonly string[];

/** Such as `spec.rules[].name` or `metadata.annotations["example.com/secret"]`. */
export const FIELD_PATH = /^(?=.*[^[\]])(\.?[^.[\]"\s]+(?![^.[])|\["[^"]+"\]|\[\])+$/;

export function fieldPath(text: string): FieldPath {
  if (!FIELD_PATH.test(text)) throw new Error(`Not a field path: ${text}`);
  return parsePath(text).map(String);
}

/** The objects at the end of `path`. With `create`, an object that is missing on the way is added. */
export function objectsAt(value: unknown, path: FieldPath, create = false): Record<string, unknown>[] {
  if (Array.isArray(value)) return value.flatMap((item) => objectsAt(item, path, create));
  if (!isRecord(value)) return [];
  const [key, ...rest] = path;
  if (key === undefined) return [value];
  if (create) value[key] ??= {};
  return Object.hasOwn(value, key) ? objectsAt(value[key], rest, create) : [];
}

/** The value of one field, where the path crosses no list. */
export function valueAt(value: unknown, ...path: FieldPath): unknown {
  return path.reduce((holder, key) => (isRecord(holder) ? holder[key] : undefined), value);
}

/** A deep copy that shares nothing, not even within itself: `structuredClone` would keep a YAML alias's two uses as one. */
export function copyOf<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}
