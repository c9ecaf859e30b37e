/** What a source of certificates is. `secrets.ts` lists them. */
import * as pulumi from "@pulumi/pulumi";
import type { Pair } from "../../core/args/defaults";
import { coreRef } from "../../core/kubernetes/manifest";
import type { SecretLayout } from "../../core/linkerd/names";
import type { CertificateSpec } from "../../core/pki/cert-manager";
import type { Purpose } from "../../core/pki/chain-faults";
import type { Certificate } from "../../core/pki/x509";
import type { Problem } from "../../core/problems";
import type { DeclaredRoot } from "../roots/root";
import type { MeshSettings } from "../scope/args";
import type { Scope } from "../scope/scope";
import type { Placement } from "../targets/target";

export interface KeyPair {
  readonly certPem: pulumi.Output<string>;
  readonly privateKeyPem: pulumi.Output<string>;
}

/** What the certificates under one signer share. */
export interface Issuing {
  readonly scope: Scope;
  readonly at: Placement;
  readonly settings: MeshSettings;
  readonly signer: DeclaredRoot;
  /** Where their lifetime stands in the args. */
  readonly path: "issuer" | "webhookCertificates";
  readonly annotations: Record<string, pulumi.Input<string>>;
  /** What must be in place before a Secret changes. */
  readonly after?: Promise<pulumi.Resource[]>;
}

export interface SecretSpec {
  /** Of the resources. */
  readonly name: string;
  readonly secret: SecretLayout & { name: string };
  readonly labels?: Record<string, string>;
  readonly extraData?: Record<string, pulumi.Input<string>>;
}

/** One certificate that Linkerd needs, and the Secret that it goes into. */
export interface Need extends SecretSpec {
  /** Where `given` stands in the args. */
  readonly path: string;
  readonly given?: Pair<pulumi.Input<string>>;
  readonly spec: CertificateSpec;
  readonly purpose: Purpose;
  /** What Linkerd would refuse in a certificate from elsewhere. */
  judge(file: readonly Certificate[], signer?: Certificate): Problem[];
}

export interface Filled {
  /** In RFC 3339. Undefined where the stack does not get to see the certificate. */
  readonly expiry: pulumi.Output<string | undefined>;
  /** What the user must do for it. */
  readonly advice?: pulumi.Output<string | undefined>;
}

export interface CertificateSource {
  serves(need: Need): boolean;
  /** Declares the Secret and whatever fills it. */
  fill(need: Need): Filled;
}

/** Without a pair, the Secret is left for another controller to fill. */
export function declareSecret(issuing: Issuing, spec: SecretSpec, pair?: KeyPair): pulumi.Resource[] {
  const { scope, at, settings, annotations, after } = issuing;
  const { name, secret, labels, extraData } = spec;
  const ref = coreRef("Secret", secret.name, settings.namespace);
  const data = pair && { [secret.certificate]: pair.certPem, [secret.key]: pair.privateKeyPem, ...extraData };
  const object = { ...ref, metadata: { ...ref.metadata, labels, annotations }, type: secret.type, data };
  return scope.target.ownData(object, { ...at, name, dependsOn: after });
}
