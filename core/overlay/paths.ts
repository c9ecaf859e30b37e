import { isRecord } from "../kubernetes/manifest";

/** The keys that lead to a field. Lists on the way need no key: every item is followed. */
export type FieldPath = readonly string[];

const SEGMENT = /\.?([^.[\]"\s]+)|\["([^"]+)"\]|\[\]/gy;

/** Reads `spec.rules[].name` or `metadata.annotations["example.com/secret"]`; undefined if it is not such a path. */
export function parsePath(text: string): FieldPath | undefined {
  const segments = [...text.matchAll(SEGMENT)];
  const keys = segments.flatMap(([, bare, quoted]) => bare ?? quoted ?? []);
  return keys.length > 0 && segments.map(([whole]) => whole).join("") === text ? keys : undefined;
}

/** As `parsePath`, for text that has been validated. */
export function fieldPath(text: string): FieldPath {
  const path = parsePath(text);
  if (!path) throw new Error(`Not a field path: ${text}`);
  return path;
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
