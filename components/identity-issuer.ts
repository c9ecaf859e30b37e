import * as pulumi from "@pulumi/pulumi";
import type { Settings } from "../core/args/defaults";
import { coreRef } from "../core/kubernetes/manifest";
import * as names from "../core/linkerd/names";
import { commonNameOf } from "../core/pki/cert-manager";
import { anchorAlgorithmFault, authorityFault } from "../core/pki/certificate-faults";
import { faultsOf, issuerProblems } from "../core/pki/supplied";
import { type Problem, under } from "../core/problems";
import type { WantedTrust } from "../core/rotation/step";
import type { AuthoritySetArgs, IssuerArgs, IssuingArgs } from "./args";
import { CertificateAuthorities } from "./certificate-authorities";
import { fillSecrets } from "./certificates/secrets";
import type { Need } from "./certificates/source";
import { guardRotation } from "./roots/guard";
import { rootExpiries, rootSetOf } from "./roots/root-set";
import { handDown, parseArgs } from "./scope/args";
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
    const { subject, inputs, settings } = parseArgs("IdentityIssuer", name, args);
    super("linkerd:index:IdentityIssuer", name, inputs, opts);
    const scope = Scope.enter(this, subject, name, opts);
    const { namespace, version, trustDomain, adopt } = settings;
    const at = { name, parent: this, adopt };

    const roots = handDown({
      ...settings.trustAnchors,
      commonName: commonNameOf(names.rootName(namespace, trustDomain)),
    });
    const anchors = rootSetOf(new CertificateAuthorities(`${name}-anchors`, roots, { parent: this }));
    scope.check(async () => anchorProblems(await anchors.checked, settings));
    const { annotations, nextStep } = guardRotation(scope, "trustAnchors", anchors, settings);

    const labels = { [names.COMPONENT_LABEL]: "identity", [names.CONTROL_PLANE_NS_LABEL]: namespace };
    const ref = coreRef("ConfigMap", names.TRUST_ROOTS_CONFIG_MAP, namespace);
    const data = { [names.TRUST_ROOTS_KEY]: anchors.bundlePem };
    scope.target.ownData(
      { ...ref, metadata: { ...ref.metadata, labels }, data },
      { ...at, name: `${name}-trust-roots` },
    );

    const issuer: Need = {
      name: `${name}-issuer`,
      path: "issuer",
      given: settings.issuer,
      secret: { name: names.ISSUER_SECRET, ...names.TLS_LAYOUT },
      labels,
      spec: { dnsName: names.issuerName(namespace, trustDomain), isCa: true },
      judge: (file, signer) => issuerProblems(file, version, signer),
      extraData: { [names.CA_KEY]: anchors.bundlePem },
    };
    const issued = fillSecrets({ scope, at, settings, signer: anchors.signer, path: "issuer", annotations }, [issuer]);

    this.trustAnchorsPem = anchors.bundlePem;
    this.expiries = pulumi.output({ ...rootExpiries("trustAnchors", anchors), ...issued });
    this.nextStep = nextStep;
    scope.leave(this);
    this.registerOutputs({ trustAnchorsPem: this.trustAnchorsPem, expiries: this.expiries, nextStep });
  }
}

/** What Linkerd asks of a supplied trust anchor, beyond being a CA. */
function anchorProblems({ roots, signer }: WantedTrust, { version, trustAnchors, certManager }: Settings): Problem[] {
  return roots.flatMap(({ name, certificate }) => {
    if (!certificate || !trustAnchors.authorities[name]?.certPem) return [];
    const casBelow = name === signer.name && certManager.enabled ? 2 : 1;
    const faults = [anchorAlgorithmFault(certificate, version), authorityFault(certificate, casBelow)];
    return under(`trustAnchors.authorities.${name}`, faultsOf(certificate, faults));
  });
}
