import * as pulumi from "@pulumi/pulumi";
import { isDeferred } from "../../core/args/validate";
import { peek } from "./inputs";

export interface Settled {
  readonly value: unknown;
  /** Whether nothing in it is unknown. */
  readonly known: boolean;
}

/**
 * Waits for every Output in `input`. An unknown one becomes the engine's marker for that, in its own place: through
 * `pulumi.output`, one certificate that a preview has not made yet would hide all the objects from the policies.
 */
export async function settle(input: unknown): Promise<Settled> {
  let known = true;
  const walk = async (value: unknown): Promise<unknown> => {
    if (value instanceof Promise) return walk(await value);
    if (isDeferred(value)) {
      const arrived = await peek({ value });
      known &&= arrived !== undefined;
      return arrived ? arrived.value : pulumi.runtime.unknownValue;
    }
    known &&= value !== pulumi.runtime.unknownValue;
    if (typeof value !== "object" || value === null) return value;
    const items = await Promise.all(Object.values(value).map(walk));
    return Array.isArray(value) ? items : Object.fromEntries(Object.keys(value).map((key, at) => [key, items[at]]));
  };
  const value = await walk(input);
  return { value, known };
}
