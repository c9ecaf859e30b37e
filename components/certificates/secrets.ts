import * as pulumi from "@pulumi/pulumi";
import { expiryOf } from "../roots/root-set";
import { certManager } from "./cert-manager";
import { generated } from "./generated";
import type { Issuing, Need } from "./source";
import { supplied } from "./supplied";

/** The first that serves a need fills it. */
const SOURCES = [supplied, certManager, generated];

/** Declares a Secret for each need. Returns when each certificate ends, by its path, as far as the stack sees them. */
export function fillSecrets(issuing: Issuing, needs: readonly Need[]): Record<string, pulumi.Output<string>> {
  issuing.scope.target.requirePatches();
  const sources = SOURCES.map((source) => source(issuing));
  const expiries = needs.flatMap((need) => {
    const certPem = sources.find((source) => source.serves(need))!.fill(need);
    return certPem ? [[need.path, expiryOf(certPem)]] : [];
  });
  return Object.fromEntries(expiries);
}
