import * as pulumi from "@pulumi/pulumi";
import { CONTROL_PLANE_CHART } from "../core/linkerd/chart-source";
import { chartValues } from "../core/linkerd/chart-values";
import { EXTENSION_IDS } from "../core/linkerd/extensions";
import type { RotationStatus } from "../core/rotation/progress";
import { AdmissionWebhooks } from "./admission-webhooks";
import { type AlertsArgs, declareAlerts } from "./alerts";
import type { ImagesArgs } from "./args";
import { stackSeed } from "./charts/locate";
import { CHART_ARGS } from "./charts/wiring";
import { Cni } from "./cni";
import { type ChartArgs, ControlPlane } from "./control-plane";
import type { ExtensionsArgs } from "./extension-args";
import { extensionNamespace } from "./extensions/install";
import { IdentityIssuer, type IdentityIssuerArgs } from "./identity-issuer";
import { Multicluster } from "./multicluster";
import { type ExemptionArgs, NamespaceExemption } from "./namespace-exemption";
import { type Facts, factsOf } from "./scope/facts";
import { linkerdNamespace } from "./namespaces/exempt";
import { staging } from "./roots/automatic";
import { type MeshSettings, parseArgs, type Part } from "./scope/args";
import { assemble, whenAssembled } from "./scope/assemble";
import type { Scope } from "./scope/scope";
import { Viz } from "./viz";
import type { WebhooksArgs } from "./webhook-args";
import { WebhookCertificates, type WebhookCertificatesArgs } from "./webhook-certificates";

/**
 * How a `Mesh` installs `linkerd-crds` and `linkerd-control-plane`.
 *
 * @see docs/control-plane.md
 */
export interface MeshControlPlaneArgs extends ChartArgs {
  /** False is for a chart that Flux, Argo CD or Helm installs, from `helmValues`. Default: true. */
  readonly enabled?: boolean;
}

/** The args of `Mesh`. None is required. */
export interface MeshArgs extends IdentityIssuerArgs, WebhookCertificatesArgs {
  /**
   * False uses a namespace that exists, adds only the exemption label, and never deletes the namespace. Default: true.
   */
  readonly createNamespace?: boolean;
  /** Fail-closed webhooks, and the chart's high-availability values. Default: false. */
  readonly highAvailability?: pulumi.Input<boolean>;
  /** Each webhook's failure policy, timeout and selectors, and whether the stack makes the configurations. */
  readonly webhooks?: WebhooksArgs;
  /**
   * Existing namespaces that the webhooks skip. Linkerd's own always is. Before 2.12 only the label keeps the injector
   * out of kube-system, so if the list leaves that out, it is excluded by name. Default: `["kube-system"]`.
   */
  readonly exemptNamespaces?: string[];
  /** How the label on the exempt namespaces is held. */
  readonly exemption?: ExemptionArgs;
  /** Where the control plane's charts come from, and their values. Default: installed from Linkerd's repository. */
  readonly controlPlane?: MeshControlPlaneArgs;
  /** Viz, the CNI plugin and multicluster. Default: none. */
  readonly extensions?: ExtensionsArgs;
  /** A private registry for every image. Default: the charts' own registries. */
  readonly images?: ImagesArgs;
  /** Makes a PrometheusRule. Default: off. */
  readonly alerts?: AlertsArgs;
}

/**
 * A whole Linkerd: its namespace, certificates, control plane, webhook configurations and extensions. The webhook
 * configurations come after all that they need, and go before it.
 *
 * @see docs/components.md
 */
export class Mesh extends pulumi.ComponentResource {
  /** The trust bundle: every root that proxies trust, as PEM text. */
  readonly trustAnchorsPem: pulumi.Output<string>;
  /** The webhooks' CA bundle, as PEM text. */
  readonly webhookCaBundlePem: pulumi.Output<string>;
  /** All the values that `linkerd-control-plane` needs when it is installed elsewhere. They hold no private key. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- Pulumi's schema inference refuses `unknown`.
  readonly helmValues: pulumi.Output<Record<string, any>>;
  /**
   * When each certificate ends, in RFC 3339, under names such as `issuer`, `trustAnchors.next`,
   * `webhookCertificates.proxyInjector` and `extensions.viz.tap`. Under cert-manager, it is what the Secrets held at
   * the last update.
   */
  readonly expiries: pulumi.Output<Record<string, string>>;
  /** Where each of the two rotations stands, which certificate needs you, and what to do next. */
  readonly nextStep: pulumi.Output<string>;
  /** The rotations as data: whether each is done, its phase, and what its next step waits for. */
  readonly rotation: pulumi.Output<RotationStatus>;

  constructor(name: string, args: MeshArgs = {}, opts: pulumi.ComponentResourceOptions = {}) {
    const parsed = parseArgs("Mesh", name, args);
    super("linkerd:index:Mesh", name, parsed.inputs, opts);
    const made = assemble(
      this,
      parsed,
      opts,
      (scope, settings) => declareMesh(scope, this, name, settings),
      staging("trustAnchors", "webhookAuthorities"),
    );
    this.trustAnchorsPem = made.output("trustAnchorsPem");
    this.webhookCaBundlePem = made.output("webhookCaBundlePem");
    this.helmValues = made.output("helmValues");
    this.expiries = made.output("expiries");
    this.nextStep = made.output("nextStep");
    this.rotation = made.output("rotation");
    this.registerOutputs(made.toSave());
  }

  protected override initialize(): Promise<undefined> {
    return whenAssembled(this);
  }
}

type Outputs = Pick<
  Mesh,
  "trustAnchorsPem" | "webhookCaBundlePem" | "helmValues" | "expiries" | "nextStep" | "rotation"
> &
  Facts;

function declareMesh(scope: Scope, parent: Mesh, name: string, settings: MeshSettings): Outputs {
  const { controlPlane, webhooks } = settings;
  const part = { scope, settings };
  scope.gate.declare("mesh", settings);
  scope.gate.declare("install", settings);
  // A chart that is installed elsewhere gets these values too.
  if (!controlPlane.enabled)
    scope.gate.declare("values", {
      path: "controlPlane.values",
      chart: CONTROL_PLANE_CHART,
      values: controlPlane.values,
    });
  scope.namespace = linkerdNamespace(scope, settings, { name: `${name}-namespace`, parent });
  const { extensions } = settings;
  for (const id of EXTENSION_IDS)
    if (extensions[id].enabled) extensionNamespace(scope, settings, id, { name: `${name}-${id}`, parent });
  const exemptions = settings.exemptNamespaces.map((namespace) => {
    const own = { scope, settings: { ...settings.exemption, namespace } };
    return new NamespaceExemption(`${name}-exempt-${namespace}`, {}, { parent }, own);
  });
  const identity = new IdentityIssuer(`${name}-identity`, {}, { parent }, part);
  const serving = new WebhookCertificates(`${name}-serving`, {}, { parent }, part);
  const bundles = { trustAnchorsPem: identity.trustAnchorsPem, webhookCaBundlePem: serving.caBundlePem };

  const cni = extensions.cni.enabled ? [new Cni(`${name}-cni`, {}, { parent }, part)] : [];
  const needed = [...scope.namespace, ...exemptions, ...cni, identity, serving];
  const after = (...dependsOn: pulumi.Resource[]): Part => ({ ...part, dependsOn });
  if (controlPlane.enabled)
    needed.push(new ControlPlane(`${name}-control-plane`, bundles, { parent }, after(...cni, identity, serving)));
  if (webhooks.enabled) {
    const { caBundlePem } = serving;
    needed.push(new AdmissionWebhooks(`${name}-webhooks`, { caBundlePem }, { parent }, after(...needed)));
  }
  // The extensions come after the injector, since their pods need proxies.
  if (extensions.viz.enabled) new Viz(`${name}-viz`, {}, { parent }, { ...after(...needed), serving });
  if (extensions.multicluster.enabled) new Multicluster(`${name}-multicluster`, {}, { parent }, after(...needed));

  const observed = {
    expiries: pulumi.all([identity.expiries, serving.expiries]).apply(([own, others]) => ({ ...own, ...others })),
    rotation: pulumi.output({ trustAnchors: identity.rotation, webhookAuthorities: serving.rotation }),
  };
  if (settings.alerts.enabled) {
    const at = { name: `${name}-alerts`, parent, adopt: settings.adopt, dependsOn: [identity, serving] };
    declareAlerts(scope, settings, observed, at);
  }

  const helmValues = pulumi.output(bundles).apply((real) => chartValues(settings, real, stackSeed()));
  return {
    ...bundles,
    ...factsOf(scope, settings),
    helmValues: scope.marks.output(CHART_ARGS, helmValues),
    ...observed,
    nextStep: pulumi.interpolate`${identity.nextStep}\n${serving.nextStep}`,
  };
}
