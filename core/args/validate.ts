import { distance } from "fastest-levenshtein";
import type { z } from "zod";
import { isRecord } from "../kubernetes/manifest";
import { type Problem, quote } from "../problems";
import { isOutput } from "../sdk-internals";

/**
 * Everything that is wrong with `value`, by path, value and fix. Objects in the schema should be strict, so that a
 * misspelt key is reported. A schema's own `error` text completes the sentence "<value> is not valid: ...".
 */
export function problemsOf(
  schema: z.ZodType,
  value: unknown,
  counts = (_: z.core.$ZodIssue): boolean => true,
): Problem[] {
  const result = schema.safeParse(value, { reportInput: true, error: defaultWording });
  return (result.error?.issues ?? []).filter(counts).flatMap((issue): Problem[] => {
    if (issue.code === "unrecognized_keys") {
      const known = issue.message.split(", ");
      return issue.keys.map((key) => ({ path: pathOf([...issue.path, key]), message: unknownKey(key, known) }));
    }
    const path = pathOf(issue.path);
    if (issue.code === "custom") return [{ path, message: issue.message }];
    const advice = issue.code === "invalid_key" ? issue.issues[0]?.message : issue.message;
    const fault = issue.input === undefined ? "is required" : `${quote(issue.input)} is not valid`;
    return [{ path, message: `${fault}: ${advice}` }];
  });
}

const TYPE_ADVICE: Record<string, string> = {
  boolean: "use true or false, without quotes",
  number: "use a number, without quotes",
  int: "use a whole number",
  string: "use text, in quotes if it looks like a number",
  array: "use a list",
  object: "use an object",
  record: "use a map",
};

function defaultWording(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case "unrecognized_keys":
      return Object.keys((issue.inst as z.ZodObject).shape).join(", ");
    case "invalid_type":
      return TYPE_ADVICE[issue.expected];
    case "invalid_value":
      return `use ${issue.values.map(quote).join(" or ")}`;
    case "too_small":
      return issue.origin === "number" ? `use ${issue.minimum} or more` : "it cannot be empty";
    case "too_big":
      return `the limit is ${issue.maximum}`;
    default:
      return undefined;
  }
}

function pathOf(segments: readonly PropertyKey[]): string {
  const parts = segments.map((part) => {
    if (typeof part === "number") return `[${part}]`;
    return /^[\w-]{1,39}$/.test(String(part)) ? `.${String(part)}` : `[${quote(part)}]`;
  });
  return parts.join("").replace(/^\./, "") || "(top level)";
}

function unknownKey(key: string, known: readonly string[]): string {
  const guess = closest(key, known);
  return guess ? `unknown key. Did you mean "${guess}"?` : `unknown key. The keys here are ${known.join(", ")}.`;
}

/** The candidate that `word` most likely misspells. */
export function closest(word: string, candidates: readonly string[]): string | undefined {
  const tolerance = Math.max(2, Math.floor(word.length / 4));
  return candidates
    .filter((candidate) => Math.abs(candidate.length - word.length) <= tolerance)
    .map((candidate) => ({ candidate, edits: distance(word.toLowerCase(), candidate.toLowerCase()) }))
    .filter(({ edits }) => edits <= tolerance)
    .sort((a, b) => a.edits - b.edits)[0]?.candidate;
}

/** Whether a value is a Pulumi Output or a promise, and so can only be checked later. */
export function isDeferred(value: unknown): boolean {
  return isRecord(value) && (isOutput(value) || value instanceof Promise);
}
