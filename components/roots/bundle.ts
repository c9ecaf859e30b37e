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
  if (scope.owner === component)
    scope.gate.declare("pem", { path, isBundle: true, supplied: readSuppliedInputs({ certPem }) });
  return pulumi.unsecret(scope.gate.after(certPem).apply((text) => bundleOf(readCertificates(text))));
}
