import * as pulumi from "@pulumi/pulumi";
import { certManager } from "./cert-manager";
import { generated } from "./generated";
import { kept } from "./kept";
import type { Issuing, Need } from "./source";
import { supplied } from "./supplied";

/** The first that serves a need fills it. */
const SOURCES = [supplied, kept, certManager, generated];

export interface Issued {
  /** When each certificate ends, by its path, as far as the stack sees them. */
  readonly expiries: pulumi.Output<Record<string, string>>;
  /** What the user must do for them. */
  readonly advice: pulumi.Output<string[]>;
}

/** Declares a Secret for each need. `ends` are those of the roots. */
export function fillSecrets(
  issuing: Issuing,
  needs: readonly Need[],
  ends: Record<string, pulumi.Input<string>>,
): Issued {
  const sources = SOURCES.map((source) => source(issuing));
  const filled = needs.map((need) => sources.find((source) => source.serves(need))!.fill(need));
  const expiries = { ...ends, ...Object.fromEntries(filled.map(({ expiry }, index) => [needs[index]!.path, expiry])) };
  return {
    expiries: pulumi
      .output(expiries)
      .apply((all) => Object.fromEntries(Object.entries(all).filter(([, end]) => end)) as Record<string, string>),
    advice: pulumi.all(filled.map(({ advice }) => advice)).apply((all) => all.flatMap((one) => one ?? [])),
  };
}
