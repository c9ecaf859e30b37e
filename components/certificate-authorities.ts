import * as pulumi from "@pulumi/pulumi";
import { readCertificates } from "../core/pki/x509";
import type { AuthoritySetArgs } from "./args";
import type { DeclaredRoot } from "./roots/root";
import { declareRootSet, expiryOf } from "./roots/root-set";
import { parseArgs } from "./scope/args";
import { Scope } from "./scope/scope";

export interface CertificateAuthoritiesArgs extends AuthoritySetArgs {
  /** The common name of roots that are generated from now on. Default: `root.linkerd.cluster.local`. */
  readonly commonName?: string;
}

/** A set of roots, one of which signs. It touches no cluster, so a stack of its own can hold roots that several share. */
export class CertificateAuthorities extends pulumi.ComponentResource {
  /** Every root, in the order of their names. */
  readonly bundlePem: pulumi.Output<string>;
  /** Each root's certificate, by name. */
  readonly certPems: pulumi.Output<Record<string, string>>;
  /** Each root's key as PKCS#8, by name, where there is one. A secret. */
  readonly privateKeyPems: pulumi.Output<Record<string, string>>;
  /** Each root's SHA-256 fingerprint, by name. */
  readonly fingerprints: pulumi.Output<Record<string, string>>;
  /** When each root ends, by name, in RFC 3339. */
  readonly expiries: pulumi.Output<Record<string, string>>;

  constructor(name: string, args: CertificateAuthoritiesArgs = {}, opts: pulumi.ComponentResourceOptions = {}) {
    const { subject, inputs, settings } = parseArgs("CertificateAuthorities", name, args);
    super("linkerd:index:CertificateAuthorities", name, inputs, opts);
    const scope = Scope.enter(this, subject, name, opts);

    const { commonName } = settings;
    const { roots, bundlePem } = declareRootSet({ scope, parent: this, prefix: name, commonName }, settings);
    const byName = (
      value: (root: DeclaredRoot) => pulumi.Output<string> | undefined,
    ): pulumi.Output<Record<string, string>> =>
      pulumi.all(Object.fromEntries(roots.filter(value).map((root) => [root.name, value(root)!])));

    this.bundlePem = bundlePem;
    this.certPems = byName(({ certPem }) => certPem);
    this.privateKeyPems = pulumi.secret(byName(({ privateKeyPem }) => privateKeyPem));
    this.fingerprints = byName(({ certPem }) => certPem.apply((pem) => readCertificates(pem)[0].fingerprint));
    this.expiries = byName(({ certPem }) => expiryOf(certPem));
    scope.leave(this);
    this.registerOutputs({ bundlePem, fingerprints: this.fingerprints, expiries: this.expiries });
  }
}
