import * as pulumi from "@pulumi/pulumi";
import { CA_KEY, TLS_LAYOUT } from "../../core/linkerd/names";
import * as managed from "../../core/pki/cert-manager";
import { hoursBetween } from "../../core/pki/lifetimes";
import { when } from "../../core/problems";
import { generatedPair, requireSigning } from "./generated";
import { type CertificateSource, declareSecret, type Issuing } from "./source";

/** Certificates that cert-manager issues and renews. */
export function certManager(issuing: Issuing): CertificateSource {
  const { scope, at, settings, signer, path } = issuing;
  const name = path === "issuer" ? managed.IDENTITY_INTERMEDIATE : managed.WEBHOOK_INTERMEDIATE;
  let ready: pulumi.Resource[] | undefined;
  return {
    serves: () => settings.certManager.enabled,
    fill(need) {
      requireSigning(issuing, need);
      ready ??= delegate(issuing, name);
      const secret = { name: need.secret.name, namespace: settings.namespace };
      const certificate = managed.managedCertificate(secret, need.spec, settings[path], { name, root: signer.name });
      scope.target.own(certificate, { ...at, name: need.name, dependsOn: [...ready, ...declareSecret(issuing, need)] });
      return undefined;
    },
  };
}

/** An intermediate CA in the cluster for cert-manager to sign with, so that the root's key stays outside. */
function delegate(issuing: Issuing, secretName: string): pulumi.Resource[] {
  const { scope, at, signer } = issuing;
  const { namespace } = issuing.settings;
  scope.checkCluster(async (cluster) => {
    const missing = !scope.awaitsDependencies && !(await cluster.serves(managed.CERT_MANAGER_API, "Certificate"));
    return when(
      missing,
      "certManager",
      "the cluster has no cert-manager: install it first, and if this stack does, name it in dependsOn",
    );
  });

  // As long as the root's whole life: it then needs no update of its own, and the root ends the chain anyway.
  const lifetime = signer.checked.then(({ certificate }) => ({
    validityHours: Math.round(
      certificate ? hoursBetween(certificate.notBefore, certificate.notAfter) : signer.validityHours,
    ),
    earlyRenewalHours: 0,
  }));
  const name = `${at.name}-intermediate`;
  const pair = generatedPair(issuing, name, { dnsName: `${secretName}.${namespace}`, isCa: true }, lifetime);
  const secret = { name: secretName, ...TLS_LAYOUT };
  const filled = declareSecret(issuing, { name, secret, extraData: { [CA_KEY]: signer.certPem } }, pair);
  return [...filled, ...scope.target.own(managed.caIssuer(secretName, namespace), { ...at, name, dependsOn: filled })];
}
