import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { PLACEHOLDER_HASH, PLACEHOLDERS, withBundles } from "../core/linkerd/chart-objects";
import { CONTROL_PLANE_CHART, CRDS_CHART } from "../core/linkerd/chart-source";
import { type Bundles, chartValues, contextOf } from "../core/linkerd/chart-values";
import { coreRef } from "../core/kubernetes/manifest";
import { LINKERD_CONFIG_MAP, TRUST_ROOT_ANNOTATION } from "../core/linkerd/names";
import { FORCE } from "../core/kubernetes/ownership";
import { controlPlaneSchema } from "../core/args/schemas";
import type { WebhooksArgs } from "../core/linkerd/webhooks";
import { sha256 } from "../core/pki/x509";
import type { LinkerdArgs } from "./args";
import { renderControlPlane, renderCrds } from "./targets/files/charts";
import { droppingLeftovers, importing, refuseExisting } from "./targets/cluster/adoption";
import { locateChart, postRenderer, stackSeed } from "./charts/locate";
import { installCrds } from "./targets/cluster/crds";
import { checkedArgs, checkedBundle } from "./scope/inputs";
import { annotated, gated, patchObject, requirePatches } from "./targets/cluster/register";
import { type ObjectSpec, Scope } from "./scope/scope";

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
    const subject = `ControlPlane "${name}"`;
    super("linkerd:index:ControlPlane", name, checkedArgs(subject, controlPlaneSchema, args ?? {}), opts);
    const { namespace, version, highAvailability } = contextOf(args);
    const scope = Scope.enter(this, subject, name, opts);
    requirePatches(scope);
    const crdsSource = locateChart(scope, CRDS_CHART, version, args);
    const source = locateChart(scope, CONTROL_PLANE_CHART, version, args);
    const bundles = {
      trustAnchorsPem: checkedBundle(subject, "trustAnchorsPem", args.trustAnchorsPem),
      webhookCaBundlePem: checkedBundle(subject, "webhookCaBundlePem", args.webhookCaBundlePem),
    };

    const given = { ...args, controlPlane: args };
    this.namespace = scope.after(namespace);
    scope.leave(this);
    this.registerOutputs({ namespace, highAvailability, linkerdVersion: version.text });

    if (scope.collected) {
      const rendered = scope.passed.then(() => renderControlPlane(this, source, given));
      scope.collected.push(
        scope.passed.then(() => renderCrds(this, crdsSource, { ...args, namespace })),
        rendered.then((objects) => objects.map((object) => wired(object, bundles))),
      );
      return;
    }

    const crds = installCrds(scope, this, `${name}-crds`, crdsSource, { ...args, namespace });
    const config = coreRef("ConfigMap", LINKERD_CONFIG_MAP, namespace);
    if (!args.adopt) refuseExisting(scope, config, false);

    let configData: unknown;
    const wiring: pulumi.ResourceTransform = ({ custom, props, opts: childOpts }) => {
      if (!custom) return undefined;
      const object = annotated(wired(props as ObjectSpec, bundles), annotationsFor(props as ObjectSpec));
      if (isLinkerdConfig(object)) configData = object.data;
      return { props: object, opts: { ...childOpts, ignoreChanges: replacingFields(object) } };
    };
    const chartOpts = {
      parent: this,
      dependsOn: crds,
      transforms: [droppingLeftovers(scope), wiring, ...(args.adopt ? [importing(scope)] : [])],
    };
    const chart = new k8s.helm.v4.Chart(
      name,
      {
        ...source,
        name: CONTROL_PLANE_CHART,
        resourcePrefix: name,
        namespace,
        values: chartValues(given, PLACEHOLDERS, stackSeed()),
        postRenderer: postRenderer(given),
      },
      gated(scope, pulumi.mergeOptions(chartOpts, { dependsOn: opts.dependsOn }), true),
    );
    const data = chart.urn.apply(() => configData);
    patchObject(scope, `${name}-config`, annotated({ ...config, data }, FORCE), {
      parent: this,
      dependsOn: chart,
      retainOnDelete: true,
    });
  }
}

function isLinkerdConfig({ kind, metadata }: ObjectSpec): boolean {
  return kind === "ConfigMap" && metadata.name === LINKERD_CONFIG_MAP;
}

/**
 * A headless Service has nothing to wait for. The provider's wait would end at the first copy that it sees, which may
 * be its cached one from before the update, and the next preview would show the same change again.
 */
function annotationsFor({ kind, spec }: ObjectSpec): Record<string, string> {
  const isHeadless = kind === "Service" && (spec as { clusterIP?: string }).clusterIP === "None";
  return isHeadless ? { ...FORCE, "pulumi.com/skipAwait": "true" } : FORCE;
}

/** The fields whose change would make the provider delete an object and create it again. */
function replacingFields(object: ObjectSpec): string[] {
  // After its creation, a patch carries the data.
  if (isLinkerdConfig(object)) return ["data"];
  if (object.kind !== "Service") return [];
  // An import records what the API server filled in, which would then look removed.
  return ["clusterIP", "type"].filter((field) => !(field in (object.spec as object))).map((field) => `spec.${field}`);
}

/** A rendered object with the real bundles where the chart put the placeholders, or their hash. */
export function wired(object: ObjectSpec, bundles: Record<keyof Bundles, pulumi.Output<string>>): ObjectSpec {
  if (isLinkerdConfig(object)) {
    const data = object.data as { values: string };
    return {
      ...object,
      data: { ...data, values: pulumi.output(bundles).apply((real) => withBundles(data.values, real)) },
    };
  }
  const spec = object.spec as { template?: ObjectSpec } | undefined;
  if (spec?.template?.metadata?.annotations?.[TRUST_ROOT_ANNOTATION] !== PLACEHOLDER_HASH) return object;
  const template = annotated(spec.template, { [TRUST_ROOT_ANNOTATION]: bundles.trustAnchorsPem.apply(sha256) });
  return { ...object, spec: { ...spec, template } };
}
