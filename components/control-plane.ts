import * as pulumi from "@pulumi/pulumi";
import { CONTROL_PLANE_CHART, CRDS_CHART } from "../core/linkerd/chart-source";
import type { VersionJump } from "../core/linkerd/upgrade";
import type { WebhooksArgs } from "../core/linkerd/webhooks";
import type { LinkerdArgs } from "./args";
import { locateChart } from "./charts/locate";
import { guardInstall } from "./guards/install";
import { parseArgs } from "./scope/args";
import { checkedBundle } from "./scope/inputs";
import { Scope } from "./scope/scope";

/** Where Linkerd's charts come from, and how they are installed. */
export interface ChartArgs {
  /** A repository URL (`https://` or `oci://`), or a folder that holds both charts. Default: Linkerd's own repository. */
  readonly charts?: string;
  /** The charts' version in the repository. Default: the one that was published for `linkerdVersion`. */
  readonly chartVersion?: string;
  /** The version of `linkerd-crds`, where it differs from `chartVersion`. */
  readonly crdsChartVersion?: string;
  /** More values for `linkerd-control-plane`: plain data, with no Outputs. One that contradicts ours is refused. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- Pulumi's schema inference refuses `unknown`.
  readonly values?: Record<string, any>;
  /** Installs the Gateway API's route CRDs. Default: only if the cluster does not have them from elsewhere. */
  readonly gatewayApi?: boolean;
  /** Keeps Linkerd's CRDs, and with them every policy object, on `destroy`. Default: true. */
  readonly retainCrds?: boolean;
  /** Lets one change of release through that would be refused, such as a downgrade. The refusal prints it. */
  readonly allowJump?: VersionJump;
}

export interface ControlPlaneArgs extends LinkerdArgs, ChartArgs {
  /** From `IdentityIssuer`. A change rolls the control plane. */
  readonly trustAnchorsPem: pulumi.Input<string>;
  /** From `WebhookCertificates`. */
  readonly webhookCaBundlePem: pulumi.Input<string>;
  /** Default: `cluster.local`. */
  readonly trustDomain?: string;
  /** Three replicas, anti-affinity, disruption budgets and resource requests. Default: false. */
  readonly highAvailability?: boolean;
  /** The settings that `AdmissionWebhooks` gets, to compare its configurations with the chart's. */
  readonly webhooks?: WebhooksArgs;
}

/**
 * Linkerd's own charts, without their Secrets and webhook configurations. Name the namespace, `IdentityIssuer` and
 * `WebhookCertificates` in `dependsOn`. `Mesh` does that.
 */
export class ControlPlane extends pulumi.ComponentResource {
  readonly namespace: pulumi.Output<string>;

  constructor(name: string, args: ControlPlaneArgs, opts: pulumi.ComponentResourceOptions = {}) {
    const { subject, inputs, settings } = parseArgs("ControlPlane", name, args);
    super("linkerd:index:ControlPlane", name, inputs, opts);
    const scope = Scope.enter(this, subject, name, opts);
    const { namespace, highAvailability, linkerdVersion } = settings;
    const bundles = {
      trustAnchorsPem: checkedBundle(subject, "trustAnchorsPem", args.trustAnchorsPem),
      webhookCaBundlePem: checkedBundle(subject, "webhookCaBundlePem", args.webhookCaBundlePem),
    };
    if (scope.owner === this) guardInstall(scope, settings);
    const crds = locateChart(scope, CRDS_CHART, settings);
    const controlPlane = locateChart(scope, CONTROL_PLANE_CHART, settings);
    const at = { name, parent: this, dependsOn: opts.dependsOn };
    scope.target.installCharts({ crds, controlPlane, settings, bundles }, at);

    this.namespace = scope.after(namespace);
    scope.leave(this);
    this.registerOutputs({ namespace, highAvailability, linkerdVersion });
  }
}
