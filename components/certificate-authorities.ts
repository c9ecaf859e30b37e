import * as pulumi from "@pulumi/pulumi";
import { readCertificates } from "../core/pki/x509";
import type { AuthoritySetArgs, ProtectionArgs } from "./args";
import type { DeclaredRoot } from "./roots/root";
import { declareRootSet, expiryOf, type RootSet } from "./roots/root-set";
import { type MeshSettings, parseArgs, type Part } from "./scope/args";
import { assemble, whenAssembled } from "./scope/assemble";

/** The args of `CertificateAuthorities`. */
export interface CertificateAuthoritiesArgs extends AuthoritySetArgs, ProtectionArgs {
  /** The common name of roots that are generated from now on. Default: `root.linkerd.cluster.local`. */
  readonly commonName?: pulumi.Input<string>;
}

/**
 * A set of roots, one of which signs. It touches no cluster, so a stack of its own can hold roots that several share.
 *
 * @see docs/rotation.md
 */
export class CertificateAuthorities extends pulumi.ComponentResource {
  /** Every root as PEM text, in the order of their names. */
  readonly bundlePem: pulumi.Output<string>;
  /** Each root's certificate, by name. */
  readonly certPems: pulumi.Output<Record<string, string>>;
  /** Each root's key as PKCS#8, by name, where there is one. A secret. */
  readonly privateKeyPems: pulumi.Output<Record<string, string>>;
  /** Each root's SHA-256 fingerprint, by name. */
  readonly fingerprints: pulumi.Output<Record<string, string>>;
  /** When each root ends, by name, in RFC 3339. */
  readonly expiries: pulumi.Output<Record<string, string>>;

  constructor(
    name: string,
    args: CertificateAuthoritiesArgs = {},
    opts: pulumi.ComponentResourceOptions = {},
    /** @internal */
    part?: Part<RootSetSettings> & { receive(set: RootSet): void },
  ) {
    const parsed = parseArgs("CertificateAuthorities", name, args, part);
    super("linkerd:index:CertificateAuthorities", name, parsed.inputs, opts);
    const made = assemble(this, parsed, opts, (scope, settings) => {
      const set = declareRootSet({ scope, parent: this, prefix: name, commonName: settings.commonName }, settings);
      part?.receive(set);
      return outputsOf(set);
    });
    this.bundlePem = made.output("bundlePem");
    this.certPems = made.output("certPems");
    this.privateKeyPems = made.output("privateKeyPems");
    this.fingerprints = made.output("fingerprints");
    this.expiries = made.output("expiries");
    this.registerOutputs(made.toSave("certPems", "privateKeyPems"));
  }

  protected override initialize(): Promise<undefined> {
    return whenAssembled(this);
  }
}

type RootSetSettings = MeshSettings["trustAnchors"] & { readonly commonName: string };

/** A set of roots as a part. Schema inference would take a field on the component for an output. */
export function rootSetPart(name: string, parent: pulumi.Resource, part: Part<RootSetSettings>): RootSet {
  let made: RootSet;
  new CertificateAuthorities(name, {}, { parent }, { ...part, receive: (set) => (made = set) });
  return made!;
}

type Outputs = Pick<CertificateAuthorities, "bundlePem" | "certPems" | "privateKeyPems" | "fingerprints" | "expiries">;

function outputsOf({ roots, bundlePem }: RootSet): Outputs {
  const byName = (
    value: (root: DeclaredRoot) => pulumi.Output<string> | undefined,
  ): pulumi.Output<Record<string, string>> =>
    pulumi.all(Object.fromEntries(roots.filter(value).map((root) => [root.name, value(root)!])));
  return {
    bundlePem,
    certPems: byName(({ certPem }) => certPem),
    privateKeyPems: pulumi.secret(byName(({ privateKeyPem }) => privateKeyPem)),
    fingerprints: byName(({ certPem }) => certPem.apply((pem) => readCertificates(pem)[0].fingerprint)),
    expiries: byName(({ certPem }) => expiryOf(certPem)),
  };
}
