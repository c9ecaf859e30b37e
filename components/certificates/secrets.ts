import * as pulumi from "@pulumi/pulumi";
import { caIssuer, CERT_MANAGER_API, type CertificateSpec, managedCertificate } from "../../core/pki/cert-manager";
import { hoursBetween, type Lifetime } from "../../core/pki/lifetimes";
import { coreRef, type Manifest } from "../../core/kubernetes/manifest";
import { CA_KEY, type SecretLayout, TLS_LAYOUT } from "../../core/linkerd/names";
import { type Problem, under, when } from "../../core/problems";
import { signingProblems } from "../../core/pki/supplied";
import type { Certificate } from "../../core/pki/x509";
import type { KeyPairArgs } from "../args";
import { claim } from "../targets/cluster/adoption";
import { generatedPair, type Issuing, type KeyPair, lifetimeUnder, suppliedPair } from "./generated";
import { ownData, ownObject } from "../targets/cluster/register";
import { untraced } from "../internal/untraced";

interface Settings {
  readonly name: string;
  /** Where the lifetime stands in the args. */
  readonly path: string;
  readonly namespace: string;
  readonly annotations: Record<string, pulumi.Input<string>>;
  readonly lifetime: Lifetime;
  readonly adopt?: boolean;
  /** The name of the intermediate CA's Secret, if cert-manager renews. */
  readonly intermediate?: string;
  /** What must be in place before a Secret changes. */
  readonly after?: Promise<pulumi.Resource[]>;
}

interface SecretSpec {
  readonly name: string;
  readonly secret: SecretLayout & { name: string };
  readonly labels?: Record<string, string>;
  readonly extraData?: Record<string, pulumi.Input<string>>;
}

interface Entry extends SecretSpec {
  /** Where a supplied certificate stands in the args. */
  readonly path: string;
  readonly spec: CertificateSpec;
  readonly supplied?: KeyPairArgs;
  readonly judge: (file: readonly Certificate[], signer?: Certificate) => Problem[];
}

/** The Secrets under one signer, each with a certificate that is generated, supplied or left to cert-manager. */
export class CertificateSecrets {
  private capped?: Promise<Lifetime>;
  private readonly delegation?: { name: string; ready: pulumi.Resource[] };

  constructor(
    private readonly issuing: Issuing,
    private readonly settings: Settings,
  ) {
    if (settings.intermediate)
      this.delegation = { name: settings.intermediate, ready: this.delegate(settings.intermediate) };
  }

  /** Returns the certificate, unless it is cert-manager's. */
  add(entry: Entry): pulumi.Output<string> | undefined {
    const { issuing, settings, delegation } = this;
    if (!entry.supplied && !issuing.signer.generated) {
      issuing.scope.check(async () => {
        const { certificate } = await issuing.signer.checked;
        return certificate ? under(entry.path, signingProblems(certificate, entry.spec.dnsName)) : [];
      });
    }
    if (delegation) {
      const holder = this.secret(entry);
      const target = { name: entry.secret.name, namespace: settings.namespace };
      const issuer = { name: delegation.name, root: issuing.signer.name };
      this.own(entry.name, managedCertificate(target, entry.spec, settings.lifetime, issuer), [
        ...delegation.ready,
        ...holder,
      ]);
      return undefined;
    }
    const pair = entry.supplied
      ? suppliedPair(issuing, entry.path, entry.supplied, entry.judge)
      : untraced(() =>
          generatedPair(
            issuing,
            entry.name,
            entry.spec,
            (this.capped ??= lifetimeUnder(issuing, settings.path, settings.lifetime)),
          ),
        );
    this.secret(entry, pair);
    return pair.certPem;
  }

  /** An intermediate CA in the cluster for cert-manager to sign with, so that the root's key stays outside. */
  private delegate(secretName: string): pulumi.Resource[] {
    const { scope, signer } = this.issuing;
    const { namespace } = this.settings;
    scope.checkCluster(async (cluster) => {
      const missing = !scope.awaitsDependencies && !(await cluster.serves(CERT_MANAGER_API, "Certificate"));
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
    const name = `${this.settings.name}-intermediate`;
    const pair = generatedPair(this.issuing, name, { dnsName: `${secretName}.${namespace}`, isCa: true }, lifetime);
    const filled = this.secret(
      { name, secret: { name: secretName, ...TLS_LAYOUT }, extraData: { [CA_KEY]: signer.certPem } },
      pair,
    );
    return [...filled, ...this.own(name, caIssuer(secretName, namespace), filled)];
  }

  private secret({ name, secret, labels, extraData }: SecretSpec, pair?: KeyPair): pulumi.Resource[] {
    const { scope, parent } = this.issuing;
    const { namespace, annotations, adopt, after } = this.settings;
    const ref = coreRef("Secret", secret.name, namespace);
    const data = pair && { [secret.certificate]: pair.certPem, [secret.key]: pair.privateKeyPem, ...extraData };
    const object = { ...ref, metadata: { ...ref.metadata, labels, annotations }, type: secret.type, data };
    return ownData(scope, name, object, { parent, dependsOn: after, transforms: claim(scope, object, adopt) });
  }

  private own(name: string, object: Manifest, dependsOn: pulumi.Resource[]): pulumi.Resource[] {
    const { scope, parent } = this.issuing;
    return ownObject(scope, name, object, { parent, dependsOn, transforms: claim(scope, object, this.settings.adopt) });
  }
}
