import * as pulumi from "@pulumi/pulumi";
import { chartValues } from "../core/linkerd/chart-values";
import type { WebhooksArgs } from "../core/linkerd/webhooks";
import { AdmissionWebhooks } from "./admission-webhooks";
import { stackSeed } from "./charts/locate";
import { type ChartArgs, ControlPlane } from "./control-plane";
import { requireBackend } from "./guards/backend";
import { guardInstall } from "./guards/install";
import { IdentityIssuer, type IdentityIssuerArgs } from "./identity-issuer";
import { type ExemptionArgs, NamespaceExemption } from "./namespace-exemption";
import { linkerdNamespace } from "./namespaces/exempt";
import { handDown, parseArgs } from "./scope/args";
import { Scope } from "./scope/scope";
import { WebhookCertificates, type WebhookCertificatesArgs } from "./webhook-certificates";

export interface MeshControlPlaneArgs extends ChartArgs {
  /** False is for a chart that Flux, Argo CD or Helm installs, from `helmValues`. Default: true. */
  readonly enabled?: boolean;
}

export interface MeshArgs extends IdentityIssuerArgs, WebhookCertificatesArgs {
  /** False uses a namespace that exists, adds only the exemption label, and leaves it on `destroy`. Default: true. */
  readonly createNamespace?: boolean;
  /** Fail-closed webhooks, and the chart's high-availability values. Default: false. */
  readonly highAvailability?: boolean;
  readonly webhooks?: WebhooksArgs;
  /** Existing namespaces that the webhooks skip, besides Linkerd's own. Default: `["kube-system"]`. */
  readonly exemptNamespaces?: string[];
  readonly exemption?: ExemptionArgs;
  readonly controlPlane?: MeshControlPlaneArgs;
}

/** A whole Linkerd. The webhook configurations come after all that they need, and go before it. */
export class Mesh extends pulumi.ComponentResource {
  readonly trustAnchorsPem: pulumi.Output<string>;
  readonly webhookCaBundlePem: pulumi.Output<string>;
  /** All the values that `linkerd-control-plane` needs when it is installed elsewhere. They hold no private key. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- Pulumi's schema inference refuses `unknown`.
  readonly helmValues: pulumi.Output<Record<string, any>>;
  /** When each certificate ends, in RFC 3339, by its path in the args. */
  readonly expiries: pulumi.Output<Record<string, string>>;
  /** Where each of the two rotations stands, and what to do next. */
  readonly nextStep: pulumi.Output<string>;

  constructor(name: string, args: MeshArgs = {}, opts: pulumi.ComponentResourceOptions = {}) {
    const { subject, inputs, settings } = parseArgs("Mesh", name, args);
    super("linkerd:index:Mesh", name, inputs, opts);
    const scope = Scope.enter(this, subject, name, opts);
    const parent = { parent: this };
    const { namespace, linkerdVersion, highAvailability, controlPlane, webhooks } = settings;

    guardInstall(scope, settings);
    if (webhooks.enabled) requireBackend(scope, settings, controlPlane.enabled);
    scope.namespace = linkerdNamespace(scope, settings, { name: `${name}-namespace`, parent: this });
    const exemptions = settings.exemptNamespaces.map(
      (other) =>
        new NamespaceExemption(
          `${name}-exempt-${other}`,
          handDown({ ...settings.exemption, namespace: other }),
          parent,
        ),
    );
    const identity = new IdentityIssuer(`${name}-identity`, handDown(settings), parent);
    const serving = new WebhookCertificates(`${name}-serving`, handDown(settings), parent);
    const bundles = { trustAnchorsPem: identity.trustAnchorsPem, webhookCaBundlePem: serving.caBundlePem };

    const needed = [...scope.namespace, ...exemptions, identity, serving];
    if (controlPlane.enabled) {
      const own = handDown({ ...settings, ...controlPlane, ...bundles });
      needed.push(new ControlPlane(`${name}-control-plane`, own, { ...parent, dependsOn: [identity, serving] }));
    }
    if (webhooks.enabled) {
      const own = handDown({ ...settings, ...webhooks, caBundlePem: serving.caBundlePem });
      new AdmissionWebhooks(`${name}-webhooks`, own, { ...parent, dependsOn: needed });
    }

    this.trustAnchorsPem = bundles.trustAnchorsPem;
    this.webhookCaBundlePem = bundles.webhookCaBundlePem;
    this.helmValues = pulumi.output(bundles).apply((real) => chartValues(settings, real, stackSeed()));
    this.expiries = pulumi.all([identity.expiries, serving.expiries]).apply(([own, others]) => ({ ...own, ...others }));
    this.nextStep = pulumi.interpolate`${identity.nextStep}\n${serving.nextStep}`;
    scope.leave(this);
    const { helmValues, expiries, nextStep } = this;
    this.registerOutputs({ ...bundles, helmValues, expiries, nextStep, namespace, highAvailability, linkerdVersion });
  }
}
