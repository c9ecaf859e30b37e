/** Which pods get a proxy: those that the API server sends to the injector, and that the injector then takes. */
import type { Manifest, ObjectMeta } from "../kubernetes/manifest";
import { type Labels, type LabelSelector, requirements, selects } from "../kubernetes/selectors";
import * as names from "./names";
import type { WebhookConfiguration } from "./webhooks";

export interface Injection {
  readonly namespaceSelector?: LabelSelector;
  readonly objectSelector?: LabelSelector;
  /** Whether the proxy gets a token of its own. Otherwise it needs the pod's. */
  readonly projectsToken: boolean;
  readonly namespaces: ReadonlyMap<string, ObjectMeta>;
}

type Marks = Pick<ObjectMeta, "namespace" | "labels" | "annotations">;

interface PodSpec {
  hostNetwork?: boolean;
  automountServiceAccountToken?: boolean;
  containers?: Container[];
  initContainers?: Container[];
}

interface Container {
  name: string;
  image?: string;
  volumeMounts?: { mountPath: string }[];
}

const ENABLING = ["enabled", "ingress"];
const TOKEN_PATH = "/var/run/secrets/kubernetes.io/serviceaccount";
/** The signs of a mesh that is in the pod already: in any container, and in an init container. */
const PROXIES = {
  names: [names.PROXY_CONTAINER, "istio-proxy"],
  images: ["cr.l5d.io/linkerd/proxy:", "gcr.io/istio-release/proxyv2:"],
};
const INITS = {
  names: [names.INIT_CONTAINER, "istio-init"],
  images: ["cr.l5d.io/linkerd/proxy-init:", "gcr.io/istio-release/proxy_init:"],
};

export function injectionOf(
  configuration: Manifest | undefined,
  values: { readonly identity?: { readonly serviceAccountTokenProjection?: boolean } },
  namespaces: readonly Manifest[],
): Injection {
  const { namespaceSelector, objectSelector } =
    (configuration as WebhookConfiguration | undefined)?.webhooks?.[0] ?? {};
  return {
    namespaceSelector,
    objectSelector,
    projectsToken: values.identity?.serviceAccountTokenProjection === true,
    namespaces: new Map(namespaces.map(({ metadata }) => [metadata.name, metadata])),
  };
}

/** As far as its metadata tells. False in a namespace that was not seen. */
export function asksForProxy({ namespace = "", labels = {}, annotations }: Marks, injection: Injection): boolean {
  const home = injection.namespaces.get(namespace);
  if (!home) return false;
  const settings = [annotations, home.annotations].flatMap((all) => all?.[names.INJECT_ANNOTATION] || []);
  // The pod's own wins. But a value that the injector does not know, in either place, turns it off.
  const isOn = ENABLING.includes(settings[0] ?? "") && settings.every((one) => [...ENABLING, "disabled"].includes(one));
  return isOn && selects(injection.namespaceSelector, home.labels ?? {}) && selects(injection.objectSelector, labels);
}

/** Whether the injector would take a stored pod that asks. */
export function canTakeProxy(spec: unknown, { projectsToken }: Injection): boolean {
  const { hostNetwork, automountServiceAccountToken, containers = [], initContainers = [] } = spec as PodSpec;
  const shows = (all: readonly Container[], signs: typeof PROXIES): boolean =>
    all.some(({ name, image = "" }) => signs.names.includes(name) || signs.images.some((one) => image.startsWith(one)));
  if (hostNetwork || shows([...containers, ...initContainers], PROXIES) || shows(initContainers, INITS)) return false;
  const isMounted = containers[0]?.volumeMounts?.some(({ mountPath }) => mountPath === TOKEN_PATH) ?? false;
  return projectsToken || (isMounted && automountServiceAccountToken !== false);
}

/** Labels with which a pod passes the webhook's `objectSelector`. */
export function trialLabels({ objectSelector }: Injection): Labels {
  const needed = requirements(objectSelector).filter(({ operator }) => operator === "In" || operator === "Exists");
  return Object.fromEntries(needed.map(({ key, values }) => [key, values?.[0] ?? "true"]));
}

/** Those in which a pod that asks must get a proxy. */
export function servedNamespaces(injection: Injection): string[] {
  const marks = { labels: trialLabels(injection), annotations: { [names.INJECT_ANNOTATION]: "enabled" } };
  return [...injection.namespaces.values()]
    .filter(
      ({ name, deletionTimestamp }) => !deletionTimestamp && asksForProxy({ ...marks, namespace: name }, injection),
    )
    .map(({ name }) => name);
}

export function hasProxy({ spec }: Manifest): boolean {
  const { containers = [], initContainers = [] } = (spec ?? {}) as Record<string, { name: string }[] | undefined>;
  return [...containers, ...initContainers].some(({ name }) => name === names.PROXY_CONTAINER);
}
