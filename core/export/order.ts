/** The Flux Kustomizations that apply an export's folders in a safe order. */
import type { Manifest } from "../kubernetes/manifest";
import { WEBHOOKS } from "../linkerd/catalogue";
import { FailurePolicy, type WebhookConfiguration } from "../linkerd/webhooks";
import { isSecret, type Placed, type Stage, STAGES } from "./layout";

/** The folder of the stages' Kustomizations. */
export const FLUX_FOLDER = "flux";
export const ROOT_FILE = "flux.yaml";

/** Flux puts a name into a label, and the longest stage takes the rest of its 63 characters. */
export const LONGEST_FLUX_NAME = 44;

export interface FluxSettings {
  /** Begins the name of each Kustomization. */
  readonly name?: string;
  readonly namespace?: string;
  /** The export's folder, from the root of the source. */
  readonly path?: string;
  readonly sourceKind?: string;
  readonly sourceName?: string;
  readonly sopsSecret?: string;
}

/** What each stage needs before it. Nothing needs the alerts or a link, so neither holds anything up. */
const NEEDS: Readonly<Record<Stage, readonly Stage[]>> = {
  cni: [],
  mesh: ["cni"],
  servers: ["mesh"],
  "mesh-webhooks": ["mesh", "servers"],
  extensions: ["mesh", "mesh-webhooks"],
  "extension-webhooks": ["extensions"],
  links: ["mesh", "extensions"],
  alerts: ["mesh"],
  workloads: ["mesh", "mesh-webhooks", "extension-webhooks"],
  "workload-webhooks": ["mesh", "workloads"],
};

const isWebhooks = (stage: Stage): boolean => stage.endsWith("webhooks");
const closedEntries = (objects: readonly Manifest[]): WebhookConfiguration["webhooks"] =>
  objects
    .flatMap((object) => (object as Partial<WebhookConfiguration>).webhooks ?? [])
    .filter(({ failurePolicy }) => failurePolicy !== FailurePolicy.Ignore);
const inStage = (placed: readonly Placed[], stage: Stage): Manifest[] =>
  placed.filter(({ path }) => path.startsWith(`${stage}/`)).map(({ object }) => object);

/** The Deployments behind fail-closed webhooks that another tool installs. The empty stage `servers` waits for them. */
export function outsideServers(placed: readonly Placed[]): Manifest[] {
  const servers = closedEntries(inStage(placed, "mesh-webhooks")).flatMap(({ clientConfig: { service } }) =>
    WEBHOOKS.filter((one) => one.service === service?.name).map(
      ({ deployment }) => [deployment, service!.namespace] as const,
    ),
  );
  return [...new Map(servers)]
    .filter(([name]) => !placed.some(({ object }) => object.kind === "Deployment" && object.metadata.name === name))
    .map(([name, namespace]) => ({ apiVersion: "apps/v1", kind: "Deployment", metadata: { name, namespace } }));
}

/**
 * By path: one Kustomization for each of `stages`, and a root that applies those. Each waits for the root, and so never
 * applies a commit in the order of the one before.
 */
export function fluxKustomizations(
  placed: readonly Placed[],
  stages: readonly Stage[],
  settings: FluxSettings & Required<Pick<FluxSettings, "name" | "path">>,
): [string, Manifest][] {
  const { name, path, namespace = "flux-system", sopsSecret = "sops-age" } = settings;
  const sourceRef = { kind: settings.sourceKind ?? "GitRepository", name: settings.sourceName ?? "flux-system" };
  const kustomization = (suffix: string, folder: string, spec: object): Manifest => ({
    apiVersion: "kustomize.toolkit.fluxcd.io/v1",
    kind: "Kustomization",
    metadata: { name: `${name}-${suffix}`, namespace },
    spec: {
      sourceRef,
      path: `./${[...path.split("/"), folder].filter((part) => part && part !== ".").join("/")}`,
      interval: "10m",
      retryInterval: "1m",
      timeout: "5m",
      prune: true,
      ...spec,
    },
  });
  const healthChecks = outsideServers(placed).map(({ apiVersion, kind, metadata }) => ({
    apiVersion,
    kind,
    ...metadata,
  }));
  const isEmpty = (stage: Stage): boolean => (stage === "servers" ? healthChecks : inStage(placed, stage)).length === 0;

  const ofStages = stages.map((stage): [string, Manifest] => {
    const objects = inStage(placed, stage);
    // Opening Linkerd's webhooks is the first repair of a control plane that is down, so it waits for nothing.
    const isFree = isEmpty(stage) || (stage === "mesh-webhooks" && closedEntries(objects).length === 0);
    const needed = isFree ? [] : NEEDS[stage].filter((one) => !isEmpty(one));
    // What leaves goes in the reverse order.
    const emptied = stages.filter((one) => isEmpty(one) && STAGES.indexOf(one) > STAGES.indexOf(stage));
    const spec = {
      dependsOn: ["stages", ...needed, ...emptied].map((one) => ({ name: `${name}-${one}` })),
      // Without its Kustomization, a webhook would outlast whatever is done to its server. All else keeps running.
      deletionPolicy: isWebhooks(stage) ? "Delete" : "Orphan",
      ...(stage === "servers" ? { healthChecks } : { wait: !["links", "alerts"].includes(stage) }),
      ...(objects.some(isSecret) && { decryption: { provider: "sops", secretRef: { name: sopsSecret } } }),
    };
    return [`${FLUX_FOLDER}/${stage}.yaml`, kustomization(stage, stage, spec)];
  });
  return [[ROOT_FILE, kustomization("stages", FLUX_FOLDER, {})], ...ofStages];
}
