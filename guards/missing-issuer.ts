import { describeObject } from "../core/kubernetes/manifest";
import { CERT_MANAGER_API, CERT_MANAGER_GROUP, isApplied } from "../core/pki/cert-manager";
import { when } from "../core/problems";
import { type Guard, unlessOnItsWay } from "./guard";

/** A trial certificate proves the issuer before a Secret changes, an external issuer too. A running mesh is never held up. */
export const missingIssuer: Guard<"issuerRef"> = {
  name: "missing-issuer",
  refuses: "A new Certificate under a cert-manager issuer that does not exist.",
  about: "issuerRef",
  reads: () => ["certManager", "namespace"],
  async judge({ path, certificate, ref: { group, kind, name } }, evidence) {
    const cluster = await evidence.cluster();
    if (group !== CERT_MANAGER_GROUP || isApplied(certificate, await cluster.get(certificate))) return [];
    const namespace = kind === "Issuer" ? certificate.metadata.namespace : undefined;
    const issuer = { apiVersion: CERT_MANAGER_API, kind, metadata: { name, namespace } };
    const elsewhere = namespace
      ? " For a ClusterIssuer, set kind. An Issuer needs the namespace first: make that yourself, and set createNamespace to false."
      : "";
    const message = `the cluster has no ${describeObject(issuer)}. Check the name, and if this stack makes it, name it in dependsOn.${elsewhere}`;
    const { hasDependencies, isLate } = evidence.component;
    return unlessOnItsWay(evidence, when(!(await cluster.get(issuer)), path, message), hasDependencies || isLate);
  },
};
