/** What must hold of args before a schema or a walk can look at them. */
import type { z } from "zod";
import { isRecord } from "../kubernetes/manifest";
import { type Problem, when } from "../problems";
import { factsAt } from "./facts";
import { isDeferred } from "./validate";

const MUST_BE_PLAIN =
  "is an Output or a promise, but it decides which resources exist: give a plain value. " +
  "In a group of settings, the single fields can be Outputs.";

/** Outputs where only a plain value will do, and nesting past the limit, which a cycle always is. */
export function structureProblems(schema: z.ZodType, args: unknown, at: readonly string[] = []): Problem[] {
  const { depth = 32 } = factsAt(schema, []);
  const problems: Problem[] = [];

  /** Returns false to end the walk: a cycle would otherwise be walked once for each of its branches at every level. */
  function visit(value: unknown, path: readonly string[]): boolean {
    if (path.length > depth) {
      problems.push({ path: path.join("."), message: `is nested more than ${depth} deep: flatten it` });
      return false;
    }
    if (isDeferred(value)) {
      problems.push(...when(isPlainField(schema, path), path.join(".") || "(top level)", MUST_BE_PLAIN));
      return true;
    }
    if (!isRecord(value) && !Array.isArray(value)) return true;
    return Object.entries(value).every(([key, item]) => visit(item, [...path, key]));
  }

  visit(args, at);
  return problems;
}

export function isPlainField(schema: z.ZodType, path: readonly string[]): boolean {
  return path.length === 0 || !!factsAt(schema, path).plain;
}

export function isPemField(schema: z.ZodType, path: readonly string[]): boolean {
  return !!factsAt(schema, path).pem;
}

/** A copy, in which `change` has replaced each part that it gives a result for. */
export function rewritten(
  value: unknown,
  change: (value: unknown, path: readonly string[]) => { value: unknown } | undefined,
  path: readonly string[] = [],
): unknown {
  const changed = change(value, path);
  if (changed) return changed.value;
  if (Array.isArray(value)) return value.map((item, index) => rewritten(item, change, [...path, String(index)]));
  if (!isRecord(value) || isDeferred(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, rewritten(item, change, [...path, key])]));
}

/** Whether `test` holds for a value or for anything in it. */
export function holds(
  value: unknown,
  test: (value: unknown, path: readonly string[]) => boolean,
  path: readonly string[] = [],
): boolean {
  if (test(value, path)) return true;
  if (typeof value !== "object" || value === null || isDeferred(value)) return false;
  return Object.entries(value).some(([key, item]) => holds(item, test, [...path, key]));
}
