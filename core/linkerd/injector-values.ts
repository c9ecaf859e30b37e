/**
 * The chart mounts `linkerd-config` into the proxy injector, so a pod of one release would go on with another's values
 * until the kubelet refreshes them. 2.20's injector on 2.19's values makes pods that can never start. So each pod carries
 * the values that it was rolled out with, and a roll that fails leaves the old pods with the old ones.
 */
import { withBundles } from "./chart-objects";
import { LINKERD_CONFIG_MAP } from "./names";

const OWN_VALUES_ANNOTATION = "linkerd.meshwright.io/chart-values";
const VOLUME = "own-values";

interface Template {
  readonly metadata?: { readonly annotations?: object };
  readonly spec: {
    readonly containers: readonly { readonly volumeMounts?: readonly { readonly name: string }[] }[];
    readonly volumes?: readonly { readonly name: string; readonly configMap?: { readonly name: string } }[];
  };
}

interface Rendered {
  readonly kind: string;
  readonly spec?: unknown;
}

const templateOf = ({ kind, spec }: Rendered): Template | undefined =>
  kind === "Deployment" ? (spec as { template: Template }).template : undefined;

/** The name of the volume through which a Deployment reads `linkerd-config`. */
export function configVolumeOf(object: Rendered): string | undefined {
  return templateOf(object)?.spec.volumes?.find(({ configMap }) => configMap?.name === LINKERD_CONFIG_MAP)?.name;
}

/** `values` is the text in the rendered `linkerd-config`. Any other object than the injector's Deployment stays as it is. */
export function withOwnValues<T extends Rendered>(object: T, values: string): T {
  const volume = configVolumeOf(object);
  if (!volume) return object;
  const { metadata, spec } = templateOf(object)!;
  // The injector reads neither bundle from its values, and a new webhook CA must roll nothing.
  const text = withBundles(values, { trustAnchorsPem: "", webhookCaBundlePem: "" });
  const fieldRef = { apiVersion: "v1", fieldPath: `metadata.annotations['${OWN_VALUES_ANNOTATION}']` };
  const containers = spec.containers.map(({ volumeMounts, ...container }) => ({
    ...container,
    ...(volumeMounts && {
      volumeMounts: volumeMounts.map((one) => (one.name === volume ? { ...one, name: VOLUME } : one)),
    }),
  }));
  const template = {
    metadata: { ...metadata, annotations: { ...metadata?.annotations, [OWN_VALUES_ANNOTATION]: text } },
    // The chart's volume stays: after an adoption it is also Helm's, and a volume cannot have two sources.
    spec: {
      ...spec,
      containers,
      volumes: [...spec.volumes!, { name: VOLUME, downwardAPI: { items: [{ path: "values", fieldRef }] } }],
    },
  };
  return { ...object, spec: { ...(object.spec as object), template } };
}
