/** Waivers: each lets one object pass one policy, for a reason that the output shows. */
import type { PolicyConfigSchema } from "@pulumi/policy";
import { closest } from "../core/args/validate";
import { isRecord } from "../core/kubernetes/manifest";
import { quote } from "../core/problems";
import type { Finding } from "./finding";

export const WAIVERS_KEY = "waivers";

interface Waiver {
  readonly object: string;
  readonly reason: string;
}

/** The items are left to `waiverProblems`, whose messages give the fix. */
export const WAIVERS_SCHEMA: PolicyConfigSchema["properties"][string] = {
  type: "array",
  description: 'Objects that may break this policy, each as { "object": "Kind/namespace/name", "reason": "…" }.',
};

const OBJECT = /^[A-Z]\w*\/\S(.*\S)?$/;

function problemOf(waiver: unknown): string | undefined {
  if (!isRecord(waiver)) return `: ${quote(waiver)} is not valid: use { "object": "…", "reason": "…" }.`;
  const { object, reason, ...rest } = waiver;
  const [stray] = Object.keys(rest);
  if (stray !== undefined) return `: unknown key ${quote(stray)}. A waiver has "object" and "reason".`;
  if (typeof object !== "string" || !OBJECT.test(object) || object.includes("*")) {
    const fault = object === undefined ? "is required" : `${quote(object)} is not valid`;
    return `.object: ${fault}: name one object, as Kind/namespace/name, or as Kind/name if it has no namespace.`;
  }
  const hasReason = typeof reason === "string" && reason.trim() !== "";
  return hasReason ? undefined : ".reason: is required: say, in words, why this object may break the policy.";
}

export function waiverProblems(path: string, given: unknown): string[] {
  if (!Array.isArray(given)) return [`${path}: ${quote(given)} is not valid: use a list.`];
  return given.flatMap((waiver, index) => {
    const problem = problemOf(waiver);
    return problem ? `${path}[${index}]${problem}` : [];
  });
}

/** The waivers of one policy. One that is not valid waives nothing. */
export class Waivers {
  private readonly waivers: readonly Waiver[];
  /** The objects that the policy has found fault with, or could not check. */
  private readonly seen = new Set<string>();

  constructor(given: unknown) {
    this.waivers = Array.isArray(given) ? given.filter((waiver) => !problemOf(waiver)) : [];
  }

  get isEmpty(): boolean {
    return this.waivers.length === 0;
  }

  /** The reason for which the finding is waived, if it is. */
  meet({ id }: Finding): string | undefined {
    this.seen.add(id);
    return this.waivers.find(({ object }) => object === id)?.reason;
  }

  /** A message for each waiver that no finding has met. */
  unused(): string[] {
    const others = [...this.seen].filter((id) => !this.waivers.some(({ object }) => object === id));
    return this.waivers
      .filter(({ object }) => !this.seen.has(object))
      .map(({ object, reason }) => {
        const guess =
          closest(object, others) ?? others.find((id) => id.endsWith(object.slice(object.lastIndexOf("/"))));
        const advice = guess ? `Did you mean "${guess}"?` : "Remove it, unless another stack needs it.";
        return `The waiver for ${object} (${reason}) matches nothing that this policy found. ${advice}`;
      });
  }
}
