import * as pulumi from "@pulumi/pulumi";
import { chartValues, contextOf } from "../core/linkerd/chart-values";
import { installProblems } from "../core/linkerd/install";
import { coreRef } from "../core/kubernetes/manifest";
import { KUBE_SYSTEM, LINKERD_CONFIG_MAP } from "../core/linkerd/names";
import { safeWebhooks } from "../core/linkerd/safe-webhooks";
import { meshSchema } from "../core/args/schemas";
import { configurationRef, PROXY_INJECTOR, type WebhooksArgs } from "../core/linkerd/webhooks";
import { AdmissionWebhooks } from "./admission-webhooks";
import { type ChartArgs, ControlPlane } from "./control-plane";
import { IdentityIssuer, type IdentityIssuerArgs } from "./identity-issuer";
import { stackSeed } from "./charts/locate";
import { checkedArgs } from "./scope/inputs";
import { linkerdNamespace } from "./namespaces/label";
import { Scope } from "./scope/scope";
import { type ExemptionArgs, NamespaceExemption } from "./namespace-exemption";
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
    const subject = `Mesh "${name}"`;
    super("linkerd:index:Mesh", name, checkedArgs(subject, meshSchema, args), opts);
    const scope = Scope.enter(this, subject, name, opts);
    const parent = { parent: this };
    const { namespace, version, highAvailability } = contextOf(args);
    const {
      adopt,
      trustDomain,
      certManager,
      propagationSeconds,
      trustAnchors,
      issuer,
      webhookAuthorities,
      webhookCertificates,
    } = args;
    const linkerd = { namespace, linkerdVersion: version.text, adopt };
    const issuing = { ...linkerd, certManager, propagationSeconds };
    const exempt = [...new Set(args.exemptNamespaces ?? [KUBE_SYSTEM])].filter((other) => other !== namespace);
    const { enabled: ownsWebhooks = true, ...webhooks } = safeWebhooks(args.webhooks, version, exempt);
    const { enabled: installsChart = true, ...chart } = args.controlPlane ?? {};

    scope.checkCluster(async (cluster) => {
      const refs = [configurationRef(PROXY_INJECTOR), coreRef("ConfigMap", LINKERD_CONFIG_MAP, namespace)];
      const [injector, config] = await Promise.all(refs.map((ref) => cluster.get(ref)));
      return installProblems({ namespace, trustDomain }, injector, config);
    });
    const usesCni = chart.values?.cniEnabled === true;
    scope.namespace = linkerdNamespace(scope, this, `${name}-namespace`, { ...args, namespace, usesCni });
    const exemptions = exempt.map(
      (other) => new NamespaceExemption(`${name}-exempt-${other}`, { ...args.exemption, namespace: other }, parent),
    );
    const identity = new IdentityIssuer(`${name}-identity`, { ...issuing, trustDomain, trustAnchors, issuer }, parent);
    const serving = new WebhookCertificates(
      `${name}-serving`,
      { ...issuing, webhookAuthorities, webhookCertificates },
      parent,
    );
    const bundles = { trustAnchorsPem: identity.trustAnchorsPem, webhookCaBundlePem: serving.caBundlePem };

    const needed = [...scope.namespace, ...exemptions, identity, serving];
    if (installsChart) {
      const settings = { ...linkerd, ...chart, ...bundles, trustDomain, highAvailability, webhooks };
      needed.push(new ControlPlane(`${name}-control-plane`, settings, { ...parent, dependsOn: [identity, serving] }));
    }
    if (ownsWebhooks) {
      const settings = { ...linkerd, ...webhooks, highAvailability, caBundlePem: serving.caBundlePem };
      new AdmissionWebhooks(`${name}-webhooks`, settings, { ...parent, dependsOn: needed });
    }

    const forChart = { ...args, webhooks: { ...webhooks, enabled: ownsWebhooks } };
    this.trustAnchorsPem = bundles.trustAnchorsPem;
    this.webhookCaBundlePem = bundles.webhookCaBundlePem;
    this.helmValues = pulumi.output(bundles).apply((real) => chartValues(forChart, real, stackSeed()));
    this.expiries = pulumi.all([identity.expiries, serving.expiries]).apply(([own, others]) => ({ ...own, ...others }));
    this.nextStep = pulumi.interpolate`${identity.nextStep}\n${serving.nextStep}`;
    scope.leave(this);
    const { helmValues, expiries, nextStep } = this;
    this.registerOutputs({
      ...bundles,
      helmValues,
      expiries,
      nextStep,
      namespace,
      highAvailability,
      linkerdVersion: version.text,
    });
  }
}
