import * as pulumi from "@pulumi/pulumi";
import { CONTROL_PLANE_CHART, CRDS_CHART } from "../core/linkerd/chart-source";
import type { ImagesArgs, LinkerdArgs, ProtectionArgs } from "./args";
import { locateChart, ownValuesOf } from "./charts/locate";
import { describeCharts } from "./charts/render";
import { checkedBundle } from "./roots/bundle";
import { type MeshSettings, parseArgs, type Part } from "./scope/args";
import { assemble, whenAssembled } from "./scope/assemble";
import type { Scope } from "./scope/scope";
import { type Facts, factsOf } from "./scope/facts";
import type { Placement } from "./targets/target";
import type { WebhooksArgs } from "./webhook-args";

/**
 * The one change of release that may go ahead although it is not supported.
 *
 * @see docs/changing.md
 */
export interface VersionJump {
  /** The running release, or its milestone such as `"2.17"`. */
  readonly from: pulumi.Input<string>;
  /** The new release, or its milestone. */
  readonly to: pulumi.Input<string>;
}

/** Where Linkerd's charts come from, and how they are installed. */
export interface ChartArgs {
  /**
   * A repository URL (`https://` or `oci://`), or a folder with both charts, unpacked or as `helm pull` saves them. A
   * folder is relative to that of `Pulumi.yaml`. Default: Linkerd's own repository.
   */
  readonly charts?: pulumi.Input<string>;
  /**
   * A vendor's name for `linkerd-control-plane`. Buoyant's `linkerd-enterprise-*` are found without it, in a folder and
   * in a repository whose URL has `buoyant` in it. Default: Linkerd's name.
   */
  readonly chartName?: pulumi.Input<string>;
  /** A vendor's name for `linkerd-crds`. Default: Linkerd's name. */
  readonly crdsChartName?: pulumi.Input<string>;
  /**
   * The charts' version in the repository. A vendor's build needs it. Default: the one that was published for
   * `linkerdVersion`, where a milestone stands for the edge release that it was cut from.
   */
  readonly chartVersion?: pulumi.Input<string>;
  /**
   * The version of `linkerd-crds` where it differs, as in 2.14 and vendors' builds. Default: `chartVersion` if that is
   * set, else the one that was published for `linkerdVersion`.
   */
  readonly crdsChartVersion?: pulumi.Input<string>;
  /**
   * More values for `linkerd-control-plane`, merged over the HA values, with Outputs and secrets at any depth. One that
   * contradicts the certificates, trust domain, namespace, failure policy or selectors is refused. So is a private key,
   * since the chart publishes its values in the ConfigMap `linkerd-config`.
   */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- Pulumi's schema inference refuses `unknown`.
  readonly values?: pulumi.Input<Record<string, any>>;
  /**
   * Installs the Gateway API route CRDs that the chart bundles. They are never deleted. Default: only if the cluster
   * does not have them from elsewhere; in an export, true.
   */
  readonly gatewayApi?: boolean;
  /**
   * Keeps Linkerd's CRDs, and with them every policy object, on `destroy`. The next install takes them up again.
   * Default: true.
   */
  readonly retainCrds?: pulumi.Input<boolean>;
  /**
   * Lets one unsupported change of release go ahead, such as a downgrade. The refusal prints it. It weakens no later
   * upgrade.
   */
  readonly allowJump?: pulumi.Input<VersionJump>;
}

/** The args of `ControlPlane`. */
export interface ControlPlaneArgs extends LinkerdArgs, ChartArgs, ProtectionArgs {
  /** The trust bundle, from `IdentityIssuer`. A change rolls the control plane. */
  readonly trustAnchorsPem: pulumi.Input<string>;
  /** The webhooks' CA bundle, from `WebhookCertificates`. */
  readonly webhookCaBundlePem: pulumi.Input<string>;
  /** The domain of the mesh's identities. It cannot change while a workload is meshed. Default: `cluster.local`. */
  readonly trustDomain?: pulumi.Input<string>;
  /** Three replicas, anti-affinity, disruption budgets and resource requests. Default: false. */
  readonly highAvailability?: pulumi.Input<boolean>;
  /** A private registry for every image. Default: the charts' own registries. */
  readonly images?: ImagesArgs;
  /** The settings that `AdmissionWebhooks` gets, to compare its configurations with the chart's. */
  readonly webhooks?: WebhooksArgs;
}

/**
 * Linkerd's own charts, without their Secrets and webhook configurations. Name the namespace, `IdentityIssuer` and
 * `WebhookCertificates` in `dependsOn`. `Mesh` does that.
 *
 * @see docs/control-plane.md
 */
export class ControlPlane extends pulumi.ComponentResource {
  /** The control plane's namespace. */
  readonly namespace: pulumi.Output<string>;

  constructor(
    name: string,
    args: ControlPlaneArgs,
    opts: pulumi.ComponentResourceOptions = {},
    /** @internal */
    part?: Part,
  ) {
    const parsed = parseArgs("ControlPlane", name, args, part);
    super("linkerd:index:ControlPlane", name, parsed.inputs, opts);
    const made = assemble(this, parsed, opts, (scope, settings) =>
      declareCharts(scope, { name, parent: this, dependsOn: (part ?? opts).dependsOn }, settings, args),
    );
    this.namespace = made.output("namespace");
    this.registerOutputs(made.toSave());
  }

  protected override initialize(): Promise<undefined> {
    return whenAssembled(this);
  }
}

function declareCharts(scope: Scope, at: Placement, settings: MeshSettings, args: ControlPlaneArgs): Facts {
  const bundles = {
    trustAnchorsPem: checkedBundle(scope, at.parent, "trustAnchorsPem", args.trustAnchorsPem),
    webhookCaBundlePem: checkedBundle(scope, at.parent, "webhookCaBundlePem", args.webhookCaBundlePem),
  };
  if (scope.owner === at.parent) {
    scope.gate.declare("install", settings);
    if (Object.keys(settings.commonLabels).length > 0) scope.gate.warn(LABELS_STOP_HERE);
  }
  const crds = locateChart(scope, CRDS_CHART, settings.version, settings.controlPlane);
  const controlPlane = locateChart(scope, CONTROL_PLANE_CHART, settings.version, settings.controlPlane);
  const charts = describeCharts(at.parent, settings, crds, controlPlane);
  scope.gate.declare("charts", charts);
  scope.gate.declare("values", {
    path: scope.owner === at.parent ? "values" : "controlPlane.values",
    chart: CONTROL_PLANE_CHART,
    values: settings.controlPlane.values,
    own: ownValuesOf(controlPlane),
    render: (values) => {
      const edited = { ...settings, controlPlane: { ...settings.controlPlane, values } };
      return describeCharts(at.parent, edited, crds, controlPlane).renderControlPlane();
    },
  });
  scope.target.installCharts({ ...charts, crds, controlPlane, bundles }, at);
  const facts = factsOf(scope, settings);
  return { ...facts, namespace: scope.gate.after(facts.namespace) };
}

const LABELS_STOP_HERE =
  "values.commonLabels does not reach the Secrets, trust roots and webhook configurations that other components make. " +
  "Use Mesh, or label those with the option transforms.";
