/** Waiting for the Outputs and promises among a component's args. */
import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import { UNKNOWN } from "../../core/args/stand-ins";
import { holds, isPemField, structureProblems } from "../../core/args/structure";
import { isDeferred } from "../../core/args/validate";
import { refuse } from "../../core/problems";
import { peek } from "./inputs";

export interface Arrival {
  /** Plain, apart from the PEM fields. `UNKNOWN` stands wherever a value is not known. */
  readonly args: object;
  /** The values that arrived as secrets, by path. */
  readonly secrets: ReadonlyMap<string, unknown>;
  /** Every Output by path, for the resources that they come from. */
  readonly outputs: Readonly<Record<string, unknown>>;
}

export function isAwaited(schema: z.ZodType): (value: unknown, path: readonly string[]) => boolean {
  return (value, path) => isDeferred(value) && !isPemField(schema, path);
}

export async function arrivalOf(subject: string, args: object, schema: z.ZodType): Promise<Arrival> {
  const secrets = new Map<string, unknown>();
  const outputs: Record<string, unknown> = {};

  async function walk(value: unknown, path: readonly string[]): Promise<unknown> {
    if (!holds(value, isAwaited(schema), path)) return value;
    if (isDeferred(value)) {
      const arrived = value instanceof Promise ? await value : await read(value, path);
      refuse(subject, structureProblems(schema, arrived, path));
      return walk(arrived, path);
    }
    const entries = Object.entries(value as object);
    const items = await Promise.all(entries.map(([key, item]) => walk(item, [...path, key])));
    return Array.isArray(value) ? items : Object.fromEntries(entries.map(([key], index) => [key, items[index]]));
  }

  async function read(output: unknown, path: readonly string[]): Promise<unknown> {
    outputs[path.join(".")] = output;
    const [known, isSecret] = await Promise.all([peek({ output }), pulumi.isSecret(pulumi.output(output))]);
    if (isSecret) secrets.set(path.join("."), known?.output);
    return known ? known.output : UNKNOWN;
  }

  return { args: (await walk(args, [])) as object, secrets, outputs };
}
