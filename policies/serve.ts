import { type Policies, PolicyPack } from "@pulumi/policy";
import { createPolicies } from "./crossguard";
import { type PackName, PACKS } from "./packs";

/** Starts a pack. A process can serve only one. */
export function serve(name: PackName): void {
  new PolicyPack(name, { policies: createPolicies(PACKS[name], () => new Date()) as Policies });
}
