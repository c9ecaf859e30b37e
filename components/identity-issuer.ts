import * as pulumi from "@pulumi/pulumi";
import { commonNameOf, IDENTITY_INTERMEDIATE } from "../core/pki/cert-manager";
import { anchorAlgorithmFault, authorityFault } from "../core/pki/certificate-faults";
import { contextOf } from "../core/linkerd/chart-values";
import { lifetimeOf } from "../core/pki/lifetimes";
import { coreRef } from "../core/kubernetes/manifest";
import * as names from "../core/linkerd/names";
import { type Problem, under } from "../core/problems";
import type { WantedTrust } from "../core/rotation/step";
import { identityIssuerSchema } from "../core/args/schemas";
import { faultsOf, issuerProblems } from "../core/pki/supplied";
import type { AuthoritySetArgs, IssuerArgs, IssuingArgs } from "./args";
import { CertificateAuthorities } from "./certificate-authorities";
import { claim } from "./targets/cluster/adoption";
import { checkedArgs } from "./scope/inputs";
import { CertificateSecrets } from "./certificates/secrets";
import { ownData, requirePatches } from "./targets/cluster/register";
import { expiryOf, rootExpiries, rootSetOf } from "./roots/root-set";
import { guardTrustAnchors } from "./roots/guard";
import { Scope } from "./scope/scope";

export interface IdentityIssuerArgs extends IssuingArgs {
  /** The domain of the mesh's identities. Default: `cluster.local`. */
  readonly trustDomain?: string;
  /** The roots that proxies trust. Default: one generated root. */
  readonly trustAnchors?: AuthoritySetArgs;
  readonly issuer?: IssuerArgs;
}

/** The trust anchors and the issuer that signs proxies' certificates, with their ConfigMap and Secret. */
export class IdentityIssuer extends pulumi.ComponentResource {
  readonly trustAnchorsPem: pulumi.Output<string>;
  /** When each certificate ends, in RFC 3339. */
  readonly expiries: pulumi.Output<Record<string, string>>;
  /** Where the rotation of the trust anchors stands. */
  readonly nextStep: pulumi.Output<string>;

  constructor(name: string, args: IdentityIssuerArgs = {}, opts: pulumi.ComponentResourceOptions = {}) {
    const subject = `IdentityIssuer "${name}"`;
    super("linkerd:index:IdentityIssuer", name, checkedArgs(subject, identityIssuerSchema, args), opts);
    const scope = Scope.enter(this, subject, name, opts);
    requirePatches(scope);
    const { namespace, version } = contextOf(args);
    const trustDomain = args.trustDomain ?? names.DEFAULT_TRUST_DOMAIN;

    const commonName = commonNameOf(`root.${namespace}.${trustDomain}`);
    const anchors = rootSetOf(
      new CertificateAuthorities(`${name}-anchors`, { ...args.trustAnchors, commonName }, { parent: this }),
    );
    scope.check(async () => anchorProblems(await anchors.checked, args));
    const { annotations, nextStep } = guardTrustAnchors(scope, anchors, { ...args, namespace });

    const labels = { [names.COMPONENT_LABEL]: "identity", [names.CONTROL_PLANE_NS_LABEL]: namespace };
    const ref = coreRef("ConfigMap", names.TRUST_ROOTS_CONFIG_MAP, namespace);
    const configMap = { ...ref, metadata: { ...ref.metadata, labels } };
    ownData(
      scope,
      `${name}-trust-roots`,
      {
        ...configMap,
        data: { [names.TRUST_ROOTS_KEY]: anchors.bundlePem },
      },
      { parent: this, transforms: claim(scope, configMap, args.adopt) },
    );

    const { certPem, privateKeyPem, ...lifetime } = args.issuer ?? {};
    const secrets = new CertificateSecrets(
      { scope, parent: this, signer: anchors.signer },
      {
        name,
        path: "issuer",
        namespace,
        annotations,
        lifetime: lifetimeOf(lifetime),
        adopt: args.adopt,
        intermediate: args.certManager?.enabled ? IDENTITY_INTERMEDIATE : undefined,
      },
    );
    const issuer = secrets.add({
      name: `${name}-issuer`,
      path: "issuer",
      secret: { name: names.ISSUER_SECRET, ...names.TLS_LAYOUT },
      labels,
      spec: { dnsName: names.issuerName(namespace, trustDomain), isCa: true },
      supplied: certPem && privateKeyPem ? { certPem, privateKeyPem } : undefined,
      judge: (file, signer) => issuerProblems(file, version, signer),
      extraData: { [names.CA_KEY]: anchors.bundlePem },
    });

    this.trustAnchorsPem = anchors.bundlePem;
    const expiries = rootExpiries("trustAnchors", anchors);
    if (issuer) expiries.issuer = expiryOf(issuer);
    this.expiries = pulumi.output(expiries);
    this.nextStep = nextStep;
    scope.leave(this);
    this.registerOutputs({ trustAnchorsPem: this.trustAnchorsPem, expiries: this.expiries, nextStep });
  }
}

/** What Linkerd asks of a supplied trust anchor, beyond being a CA. */
function anchorProblems({ roots, signer }: WantedTrust, args: IdentityIssuerArgs): Problem[] {
  const { version } = contextOf(args);
  return roots.flatMap(({ name, certificate }) => {
    if (!certificate || !args.trustAnchors?.authorities?.[name]?.certPem) return [];
    const casBelow = name === signer.name && args.certManager?.enabled ? 2 : 1;
    const faults = [anchorAlgorithmFault(certificate, version), authorityFault(certificate, casBelow)];
    return under(`trustAnchors.authorities.${name}`, faultsOf(certificate, faults));
  });
}
