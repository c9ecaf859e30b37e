/**
 * What a preview works with in place of args that it does not know. Text that is only copied gets a placeholder, which
 * later becomes unknown again. Anything else stays as the last update had it, so that no live object looks deleted.
 */
import type { z } from "zod";
import type { Problem } from "../problems";
import { factsAt, withFacts } from "./facts";
import { holds } from "./structure";
import { problemsOf } from "./validate";

export const UNKNOWN = Symbol("unknown");
/** Valid in a name, a label, a domain and a tag. */
export const PLACEHOLDER = "not-known-yet";

/** For text that is only copied into objects. */
export function copied<T extends z.ZodType>(schema: T, placeholder: unknown = PLACEHOLDER): T {
  return withFacts(schema, { standIn: () => placeholder });
}

/** For text that goes into names. It gets a placeholder only before the first update, when no object can look deleted. */
export function naming<T extends z.ZodType>(schema: T): T {
  return withFacts(schema, { standIn: (before, isFirstUpdate) => (isFirstUpdate ? PLACEHOLDER : before) });
}

export interface StandIns {
  readonly args: object;
  /** The paths of the args that are not known. */
  readonly unknown: string[];
}

/** `last` is what the last update was given, if there was one. */
export function withStandIns(schema: z.ZodType, given: object, last: object | undefined): StandIns {
  const unknown: string[] = [];

  function visit(value: unknown, before: unknown, keys: readonly string[]): unknown {
    if (!holds(value, (part) => part === UNKNOWN)) return value;
    const { whole, standIn } = factsAt(schema, keys);
    if (value === UNKNOWN || whole?.(value, before)) {
      unknown.push(keys.join("."));
      return standIn ? standIn(before, !last) : before;
    }
    const entries = Object.entries(value as object)
      .map(([key, item]) => [key, visit(item, (before as Record<string, unknown>)?.[key], [...keys, key])] as const)
      .filter(([, item]) => item !== undefined);
    return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  }

  return { args: visit(given, last, []) as object, unknown };
}

/** The problems that stand whatever the unknown args turn out to be. */
export function certainProblems(schema: z.ZodType, { args, unknown }: StandIns): Problem[] {
  const doubted = unknown.flatMap((path) => factsAt(schema, path.split(".")).sways ?? []);
  return problemsOf(schema, args, (issue) => {
    const isOwnFault = issue.code === "custom" ? issue.params?.isOwnFault : issue.input !== undefined;
    return isOwnFault || !factsAt(schema, issue.path).swayedBy?.some((topic) => doubted.includes(topic));
  });
}
