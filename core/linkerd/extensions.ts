/** Linkerd's extensions, as data: their charts, their namespaces, and the values that follow from the mesh's. */
import { valueAt } from "../overlay/paths";
import { type Problem, quote, when } from "../problems";
import { VIZ_SERVERS, type VizServerId } from "./catalogue";
import { PLACEHOLDERS } from "./chart-objects";
import { CNI_CHART, type ExtensionChartName, MULTICLUSTER_CHART, VIZ_CHART } from "./chart-source";
import { type ChartInput, judgeValues, resources, type Values } from "./chart-values";
import * as names from "./names";
import { chartDefaults } from "./values/defaults";
import { withImages } from "./values/registry";
import { fromLeaves, mergeValues } from "./values/tree";

export type ExtensionId = "viz" | "cni" | "multicluster";

export interface ExtensionSettings<Pem = unknown> extends Partial<
  Record<VizServerId, Record<"certPem" | "privateKeyPem", Pem>>
> {
  readonly enabled: boolean;
  readonly namespace: string;
  readonly createNamespace: boolean;
  readonly values: Values;
  readonly charts?: string;
  readonly chartName?: string;
  readonly chartVersion?: string;
}

/** The part of `Mesh`'s settings that reaches an extension's chart. */
export interface ExtensionInput extends ChartInput {
  /** Each namespace once, and without Linkerd's own. */
  readonly exemptNamespaces: string[];
  /** The chart value of that name, for the objects that we make in the chart's place. */
  readonly commonLabels: Record<string, string>;
  readonly extensions: Readonly<Record<ExtensionId, ExtensionSettings>>;
  /** The extension whose component these are the settings of, if that is no part of a `Mesh`. */
  readonly alone?: ExtensionId;
}

export interface Extension {
  /** The component that installs it. */
  readonly component: "Viz" | "Cni" | "Multicluster";
  readonly chart: ExtensionChartName;
  /** The default. */
  readonly namespace: string;
  /** One that shows an install of it in any namespace. */
  readonly clusterRole: string;
  /** Each of its values that the control plane's chart has too, with the path there. */
  readonly shared: Readonly<Record<string, string>>;
  /** The settings of the chart's `values-ha.yaml`. */
  readonly highAvailability?: Values;
}

export const EXTENSIONS: Readonly<Record<ExtensionId, Extension>> = {
  cni: {
    component: "Cni",
    chart: CNI_CHART,
    namespace: "linkerd-cni",
    clusterRole: "linkerd-cni",
    shared: {
      inboundProxyPort: "proxy.ports.inbound",
      outboundProxyPort: "proxy.ports.outbound",
      proxyAdminPort: "proxy.ports.admin",
      proxyControlPort: "proxy.ports.control",
      proxyUID: "proxy.uid",
      proxyGID: "proxy.gid",
      iptablesMode: "proxyInit.iptablesMode",
      ignoreInboundPorts: "proxyInit.ignoreInboundPorts",
      ignoreOutboundPorts: "proxyInit.ignoreOutboundPorts",
      disableIPv6: "disableIPv6",
    },
  },
  viz: {
    component: "Viz",
    chart: VIZ_CHART,
    namespace: "linkerd-viz",
    clusterRole: "linkerd-tap-injector",
    shared: { clusterDomain: "clusterDomain" },
    highAvailability: {
      enablePodAntiAffinity: true,
      enablePodDisruptionBudget: true,
      tap: { replicas: 3, resources: resources("50Mi") },
      dashboard: { resources: resources("50Mi") },
      prometheus: { resources: { cpu: { request: "300m" }, memory: { request: "300Mi", limit: "8192Mi" } } },
    },
  },
  multicluster: {
    component: "Multicluster",
    chart: MULTICLUSTER_CHART,
    namespace: "linkerd-multicluster",
    clusterRole: "linkerd-service-mirror-remote-access-default",
    shared: { proxyOutboundPort: "proxy.ports.outbound", "gateway.port": "proxy.ports.inbound" },
    highAvailability: { enablePodAntiAffinity: true, gateway: { replicas: 3 } },
  },
};

export const EXTENSION_IDS = Object.keys(EXTENSIONS) as ExtensionId[];
export const LINKS = { apiVersion: "multicluster.linkerd.io/v1alpha1", kind: "Link" } as const;

/** The control plane's defaults, where the extension's chart has others. */
const SHARED_DEFAULTS: Values = { proxyInit: { ignoreInboundPorts: "4567,4568", ignoreOutboundPorts: "4567,4568" } };

/** Where one of an extension's args stands. */
export function argOf<Field extends string>(
  settings: Pick<ExtensionInput, "alone">,
  id: ExtensionId,
  field: Field,
): Field | `extensions.${string}` {
  return settings.alone ? field : `extensions.${id}.${field}`;
}

/** The labels and annotations that Helm's hook, or Linkerd's CLI, would give its namespace. */
export function namespaceMetadata(
  id: ExtensionId,
  { values }: ExtensionSettings,
): Record<"labels" | "annotations", Record<string, string>> {
  if (id === "cni")
    return {
      labels: { [names.CNI_RESOURCE_LABEL]: "true", [names.EXEMPTION_LABEL]: names.EXEMPTION_VALUE },
      annotations: {},
    };
  const url = id === "viz" && values.prometheusUrl;
  return {
    labels: { [names.EXTENSION_LABEL]: id },
    annotations: url ? { "viz.linkerd.io/external-prometheus": String(url) } : {},
  };
}

/** The control plane's values that the extension's chart has too. `defaults` stand in for those that are not given. */
function sharedValues(id: ExtensionId, { controlPlane }: ExtensionInput, defaults = SHARED_DEFAULTS): Values {
  const leaves = Object.entries(EXTENSIONS[id].shared).map(([own, theirs]) => {
    const [given, byDefault] = [controlPlane.values, defaults].map((values) => valueAt(values, ...theirs.split(".")));
    return [own.split("."), given ?? byDefault] as const;
  });
  return fromLeaves(leaves.filter(([, value]) => value !== undefined));
}

/** The values that users cannot override. */
function fixedValues(id: ExtensionId, settings: ExtensionInput): Values {
  const shared = sharedValues(id, settings);
  if (id === "cni") return shared;
  const serving = { externalSecret: true, caBundle: PLACEHOLDERS.webhookCaBundlePem };
  return {
    ...shared,
    linkerdNamespace: settings.namespace,
    identityTrustDomain: settings.trustDomain,
    createNamespaceMetadataJob: false,
    // tap-injector sees the pods of its own namespace and of the control plane, so failing closed would lock both out.
    ...(id === "viz" && { tap: serving, tapInjector: { ...serving, failurePolicy: "Ignore" } }),
  };
}

/** The CA bundle is a placeholder in these, so that a change of it rolls no pod. */
export function extensionValues(id: ExtensionId, settings: ExtensionInput): Values {
  const { values } = settings.extensions[id];
  const defaults = {
    // A pod that starts on a new node ahead of the plugin would otherwise never run.
    ...(id === "cni" && { repairController: { enabled: true } }),
    ...(settings.highAvailability && EXTENSIONS[id].highAvailability),
    ...(Object.keys(settings.commonLabels).length > 0 && { commonLabels: settings.commonLabels }),
  };
  const outside = id === "viz" && values.prometheusUrl ? { prometheus: { enabled: false } } : {};
  const given = withImages([outside, values].reduce(mergeValues, defaults), settings.images, settings.version, id);
  return mergeValues(given, fixedValues(id, settings));
}

/** The values that follow from the mesh, each with the arg to use instead. */
export function ownedValuesOf(id: ExtensionId, { alone }: ExtensionInput): Record<string, string> {
  const theirs = alone ? "controlPlaneValues" : "controlPlane.values";
  return {
    ...Object.fromEntries(
      Object.entries(EXTENSIONS[id].shared).map(([own, path]) => [
        own,
        `${theirs}.${path}, which both charts then get`,
      ]),
    ),
    ...(id !== "cni" && {
      linkerdNamespace: alone ? "linkerdNamespace" : "namespace",
      identityTrustDomain: "trustDomain",
      createNamespaceMetadataJob: "nothing",
    }),
    ...(id === "viz" && VIZ_OWNED),
  };
}

export function extensionProblems(id: ExtensionId, settings: ExtensionInput): Problem[] {
  const { namespace, values } = settings.extensions[id];
  const inForce = mergeValues(sharedValues(id, settings, chartDefaults(settings.version)), fixedValues(id, settings));
  // The namespace gets its labels without the chart's Job, whatever that value says.
  const { createNamespaceMetadataJob, ...judged } = values;
  const others = EXTENSION_IDS.filter((other) => other !== id && settings.extensions[other].enabled);
  const isTaken = [
    settings.namespace,
    ...settings.exemptNamespaces.filter(() => id !== "cni"),
    ...others.map((other) => settings.extensions[other].namespace),
  ];
  const noPrometheus = id === "viz" && valueAt(values, "prometheus", "enabled") === false && !values.prometheusUrl;
  return [
    ...judgeValues(judged, inForce, ownedValuesOf(id, settings)),
    ...when(
      isTaken.includes(namespace),
      "namespace",
      `${quote(namespace)} is Linkerd's, another extension's or an exempt one: give it one of its own`,
    ),
    ...when(noPrometheus, "values.prometheusUrl", "is required without viz's own Prometheus: give the URL of yours"),
  ].map((problem) => ({ ...problem, path: argOf(settings, id, problem.path) }));
}

const VIZ_OWNED = Object.fromEntries([
  ["tapInjector.failurePolicy", "Ignore, or no pod could start while it is down, its own included"],
  ...VIZ_SERVERS.flatMap(({ id }) => [
    ...["externalSecret", "crtPEM", "keyPEM"].map((key) => [`${id}.${key}`, `the arg ${id}`]),
    ...["caBundle", "injectCaFrom", "injectCaFromSecret"].map((key) => [`${id}.${key}`, "webhookAuthorities"]),
  ]),
]);
