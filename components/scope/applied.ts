/** Outputs describe the cluster. `--target` and `--exclude` can leave out the resources that would make them true. */
import * as pulumi from "@pulumi/pulumi";
import { contains } from "../../core/kubernetes/manifest";
import type { Saved } from "../../core/state";
import { peek } from "./inputs";

export interface Applied {
  readonly name: string;
  readonly result: "changed" | "unchanged" | "left out";
}

/** Compares a resource's outputs with some of its inputs, and with what the state had. */
export async function appliedTo(
  resource: pulumi.Resource,
  name: string,
  fields: Record<string, unknown>,
  saved: Promise<Saved | undefined>,
): Promise<Applied> {
  const [wanted, before] = await Promise.all([peek(fields), saved]);
  // A new webhook configuration may be waiting for a control plane that needs the outputs.
  if (before ? contains(before.outputs, wanted) : "webhooks" in fields) return { name, result: "unchanged" };
  const held = await peek(Object.fromEntries(Object.keys(fields).map((key) => [key, (resource as never)[key]])));
  return { name, result: wanted && contains(held, wanted) ? "changed" : "left out" };
}
