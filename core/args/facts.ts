/** What holds of an arg besides which values are valid. Each fact stands on the arg's field in its schema. */
import type { z } from "zod";

/** A group of rules across fields. `wiring` is what the settings put into a chart's values. */
type Topic = "lifetime" | "context" | "issuerKind" | "release" | "namespace" | "wiring" | "values";

/** On a `z.unknown()` without an `outline`, these hold for each part of the value too. */
export interface Facts {
  /** The arg decides which resources exist, and so cannot be an Output. */
  readonly plain?: boolean;
  /** The arg is a PEM or a kubeconfig. It stays a secret Output throughout, and the checks read it when it arrives. */
  readonly pem?: boolean;
  /** Whether the value makes no sense with a part of it left out or made up. `before` is the last update's value. */
  whole?(value: unknown, before: unknown): boolean;
  /** What a preview uses while the arg is unknown, if not `before`. */
  standIn?(before: unknown, isFirstUpdate: boolean): unknown;
  /** The rules that read the arg, and so could blame another arg for this one's stand-in. */
  readonly sways?: readonly Topic[];
  /** The rules that report their problems at this arg. */
  readonly swayedBy?: readonly Topic[];
  /** For a value that is validated elsewhere: a schema that only carries the facts of its parts. */
  readonly outline?: z.ZodType;
  /** On a whole schema: how deep its args may nest. */
  readonly depth?: number;
}

// Not zod's own registry: the policy packs load this file, and do without zod.
const registry = new WeakMap<z.core.$ZodType, Facts>();

/** A check such as `.min` or `.refine` makes a new schema, which inherits from its parent. */
function factsOn(schema: z.core.$ZodType | undefined): Facts {
  return schema ? { ...factsOn(schema._zod.parent), ...registry.get(schema) } : {};
}

/** A copy of the schema with more facts. `.extend` and `.pick` keep the facts of an object's fields, but not its own. */
export function withFacts<T extends z.ZodType>(schema: T, facts: Facts): T {
  const copy = schema.clone();
  registry.set(copy, facts);
  return copy;
}

export const plain = <T extends z.ZodType>(schema: T): T => withFacts(schema, { plain: true });
export const whole = <T extends z.ZodType>(schema: T): T => withFacts(schema, { whole: () => true });

/** For where no schema says what an arg is. */
export const isNamedLikePem = (path: readonly PropertyKey[]): boolean => /Pem$|^kubeconfig$/.test(String(path.at(-1)));

/** The facts of the arg at `path`. */
export function factsAt(schema: z.core.$ZodType | undefined, path: readonly PropertyKey[]): Facts {
  // A key that is misspelt or misplaced may still hold a private key.
  if (!schema) return { pem: isNamedLikePem(path) };
  const { def } = (schema as z.core.$ZodTypes)._zod;
  const own = factsOn(schema);
  if (def.type === "optional" || def.type === "nullable") {
    return { ...factsAt(def.innerType, path), ...(path.length === 0 && own) };
  }
  if (path.length === 0) return own;
  if (def.type === "unknown") return own.outline ? factsAt(own.outline, path) : own;
  const field = fieldOf(def, String(path[0]));
  return factsAt(field, field ? path.slice(1) : path);
}

function fieldOf(def: z.core.$ZodTypes["_zod"]["def"], key: string): z.core.$ZodType | undefined {
  if (def.type === "array") return /^\d+$/.test(key) ? def.element : undefined;
  if (def.type === "record") return def.valueType;
  if (def.type === "union") {
    return def.options.map((option) => fieldOf((option as z.core.$ZodTypes)._zod.def, key)).find(Boolean);
  }
  if (def.type !== "object") return undefined;
  if (Object.hasOwn(def.shape, key)) return def.shape[key];
  return def.catchall?._zod.def.type === "never" ? undefined : def.catchall;
}
