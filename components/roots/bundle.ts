import * as pulumi from "@pulumi/pulumi";
import { bundleOf, readCertificates } from "../../core/pki/x509";
import { readSuppliedInputs } from "../scope/inputs";
import type { Scope } from "../scope/scope";

/** A bundle among a component's args, in its normal form. It is public, also when it arrives as a secret. */
export function checkedBundle(
  scope: Scope,
  component: pulumi.Resource,
  path: string,
  certPem: pulumi.Input<string>,
): pulumi.Output<string> {
  // A part's bundle comes from this very scope, and only after its checks.
  if (scope.owner === component) {
    scope.check(async () => (await readSuppliedInputs({ certPem })).problems.map(({ message }) => ({ path, message })));
  }
  return pulumi.unsecret(scope.after(certPem).apply((text) => bundleOf(readCertificates(text))));
}
