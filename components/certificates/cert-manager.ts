import * as pulumi from "@pulumi/pulumi";
import { coreRef } from "../../core/kubernetes/manifest";
import { CA_KEY, TLS_LAYOUT } from "../../core/linkerd/names";
import * as managed from "../../core/pki/cert-manager";
import { hoursBetween } from "../../core/pki/lifetimes";
import { generatedPair, declareSigning } from "./generated";
import { follow } from "./managed";
import { type CertificateSource, declareSecret, type Issuing } from "./source";

/** Certificates that cert-manager issues and renews: with the user's issuer, or else with an intermediate of ours. */
export function certManager(issuing: Issuing): CertificateSource {
  const { scope, at, settings, signer, path, annotations } = issuing;
  const name = path === "issuer" ? managed.IDENTITY_INTERMEDIATE : managed.WEBHOOK_INTERMEDIATE;
  const arg = path === "issuer" ? "issuerRef" : "webhookIssuerRef";
  const theirs = settings.certManager[arg];
  let ready: pulumi.Resource[] | undefined;
  return {
    serves: () => settings.certManager.enabled,
    fill(need) {
      const kind = { apiVersion: managed.CERT_MANAGER_API, kind: "Certificate" };
      scope.gate.declare("customKind", { ...kind, path: "certManager", provider: "cert-manager" });
      if (!theirs) declareSigning(issuing, need);
      ready ??= theirs ? [] : delegate(issuing, name);
      const secret = coreRef("Secret", need.secret.name, settings.namespace);
      const issuer = { ref: theirs ?? { kind: "Issuer", name }, root: signer.name };
      const certificate = managed.managedCertificate(secret.metadata, need.spec, settings[path], issuer);
      if (theirs) scope.gate.declare("issuerRef", { path: `certManager.${arg}`, certificate, ref: theirs });

      const followed = follow(issuing, need, certificate, theirs && `certManager.${arg}`);
      const dependsOn = [...ready, ...declareSecret(issuing, need)];
      const owned = scope.target.own(certificate, { ...at, name: need.name, dependsOn, hooks: followed.hooks });
      const { filled, checked } = followed.after(owned);
      // Whatever depends on the component waits for this resource, and so for the check.
      if (theirs)
        scope.target.annotate(secret, annotations, {
          name: `${need.name}-checked`,
          parent: at.parent,
          dependsOn: checked,
        });
      return filled;
    },
  };
}

/** An intermediate CA in the cluster for cert-manager to sign with, so that the root's key stays outside. */
function delegate(issuing: Issuing, secretName: string): pulumi.Resource[] {
  const { scope, at, signer } = issuing;
  const { namespace } = issuing.settings;

  // As long as the root's whole life: it then needs no update of its own, and the root ends the chain anyway.
  const lifetime = signer.reading.then(({ certificate }) => ({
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
