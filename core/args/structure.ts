/** What must hold of args before a schema or a walk can look at them. */
import { isRecord } from "../kubernetes/manifest";
import { type Problem, when } from "../problems";
import { isDeferred } from "./validate";

export interface StructureLimits {
  readonly depth: number;
  /** Whether the fields that end in `Pem` may be Outputs. */
  readonly laterPems: boolean;
}

const SETTINGS_LIMITS: StructureLimits = { depth: 32, laterPems: true };

/** Outputs where only a plain value will do, and nesting past the limit, which a cycle always is. */
export function structureProblems(args: unknown, { depth, laterPems } = SETTINGS_LIMITS): Problem[] {
  const problems: Problem[] = [];
  const deferred = `is an Output or a promise: give a plain value.${laterPems ? " Only the PEM fields may come later." : ""}`;

  /** False ends the walk: a cycle would otherwise be walked once for each of its branches at every level. */
  function visit(value: unknown, path: readonly string[]): boolean {
    if (path.length > depth) {
      problems.push({ path: path.join("."), message: `is nested more than ${depth} deep: flatten it` });
      return false;
    }
    if (isDeferred(value)) {
      const allowed = laterPems && path.at(-1)?.endsWith("Pem") && !path.includes("values");
      problems.push(...when(!allowed, path.join("."), deferred));
      return true;
    }
    if (!isRecord(value) && !Array.isArray(value)) return true;
    return Object.entries(value).every(([key, item]) => visit(item, [...path, key]));
  }

  visit(args, []);
  return problems;
}
