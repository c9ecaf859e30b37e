import * as pulumi from "@pulumi/pulumi";
import { coreRef } from "../core/kubernetes/manifest";
import * as names from "../core/linkerd/names";
import { commonNameOf } from "../core/pki/cert-manager";
import { issuerProblems } from "../core/pki/supplied";
import type { RotationProgress } from "../core/rotation/progress";
import type { AuthoritySetArgs, IssuerArgs, IssuingArgs } from "./args";
import { rootSetPart } from "./certificate-authorities";
import { fillSecrets } from "./certificates/secrets";
import type { Issuing, Need } from "./certificates/source";
import { staging } from "./roots/automatic";
import { rootExpiries } from "./roots/root-set";
import { declareRotation } from "./roots/rotation";
import { type MeshSettings, parseArgs, type Part } from "./scope/args";
import { assemble, whenAssembled } from "./scope/assemble";
import type { Scope } from "./scope/scope";

/** The args of `IdentityIssuer`. */
export interface IdentityIssuerArgs extends IssuingArgs {
  /** The domain of the mesh's identities. It cannot change while a workload is meshed. Default: `cluster.local`. */
  readonly trustDomain?: pulumi.Input<string>;
  /** The roots that proxies trust. Default: one generated root. */
  readonly trustAnchors?: AuthoritySetArgs;
  /** The identity issuer: its lifetimes, or a certificate and key of your own. Default: generated. */
  readonly issuer?: IssuerArgs;
}

/**
 * The trust anchors, and the issuer that signs proxies' certificates. It writes the ConfigMap
 * `linkerd-identity-trust-roots` and the Secret `linkerd-identity-issuer` (`tls.crt`, `tls.key`, `ca.crt`). The
 * namespace must exist.
 */
export class IdentityIssuer extends pulumi.ComponentResource {
  /** The trust bundle: every root that proxies trust, as PEM text. */
  readonly trustAnchorsPem: pulumi.Output<string>;
  /** When each certificate ends, in RFC 3339, under `issuer` and `trustAnchors.<name>`. */
  readonly expiries: pulumi.Output<Record<string, string>>;
  /** Where the rotation of the trust anchors stands, and what to do next. */
  readonly nextStep: pulumi.Output<string>;
  /** That rotation as data. */
  readonly rotation: pulumi.Output<RotationProgress>;

  constructor(
    name: string,
    args: IdentityIssuerArgs = {},
    opts: pulumi.ComponentResourceOptions = {},
    /** @internal */
    part?: Part,
  ) {
    const parsed = parseArgs("IdentityIssuer", name, args, part);
    super("linkerd:index:IdentityIssuer", name, parsed.inputs, opts);
    const made = assemble(
      this,
      parsed,
      opts,
      (scope, settings) => declareIdentity(scope, this, name, settings),
      staging("trustAnchors"),
    );
    this.trustAnchorsPem = made.output("trustAnchorsPem");
    this.expiries = made.output("expiries");
    this.nextStep = made.output("nextStep");
    this.rotation = made.output("rotation");
    this.registerOutputs(made.toSave());
  }

  protected override initialize(): Promise<undefined> {
    return whenAssembled(this);
  }
}

type Outputs = Pick<IdentityIssuer, "trustAnchorsPem" | "expiries" | "nextStep" | "rotation">;

function declareIdentity(scope: Scope, parent: IdentityIssuer, name: string, settings: MeshSettings): Outputs {
  const { namespace, version, trustDomain, adopt } = settings;
  const at = { name, parent, adopt };

  const roots = { ...settings.trustAnchors, commonName: commonNameOf(names.rootName(namespace, trustDomain)) };
  const anchors = rootSetPart(`${name}-anchors`, parent, { scope, settings: roots });
  const { annotations, nextStep, rotation } = declareRotation(scope, "trustAnchors", anchors, settings);

  const labels = {
    ...settings.commonLabels,
    [names.COMPONENT_LABEL]: "identity",
    [names.CONTROL_PLANE_NS_LABEL]: namespace,
  };
  const ref = coreRef("ConfigMap", names.TRUST_ROOTS_CONFIG_MAP, namespace);
  const data = { [names.TRUST_ROOTS_KEY]: anchors.bundlePem };
  scope.target.ownData({ ...ref, metadata: { ...ref.metadata, labels }, data }, { ...at, name: `${name}-trust-roots` });

  const purpose = { version, proxies: names.proxyNames(namespace, trustDomain) };
  const issuer: Need = {
    name: `${name}-issuer`,
    path: "issuer",
    given: settings.issuer,
    secret: { name: names.ISSUER_SECRET, ...names.TLS_LAYOUT },
    labels,
    spec: { dnsName: names.issuerName(namespace, trustDomain), isCa: true },
    purpose,
    judge: (file, signer) => issuerProblems(file, purpose, signer),
    extraData: { [names.CA_KEY]: anchors.bundlePem },
  };
  const issuing: Issuing = { scope, at, settings, signer: anchors.signer, path: "issuer", annotations };
  const { expiries, advice } = fillSecrets(issuing, [issuer], rootExpiries("trustAnchors", anchors));
  return { trustAnchorsPem: anchors.bundlePem, expiries, rotation, nextStep: nextStep(advice) };
}
