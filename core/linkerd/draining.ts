/** No chart value delays a server's stop, so a request that is on its way to an ending pod would be dropped. */
import { compareNumbers } from "./version";
import { PROXY_CONTAINER } from "./names";

/** The containers that the API server or the proxies call. */
const SERVERS = ["proxy-injector", "sp-validator", "policy", "destination", "tap", "tap-injector"];
/** Long enough for the nodes to stop routing to the pod, and well within its grace period of 30 s. */
const DRAIN_SECONDS = 5;

interface Container {
  readonly name: string;
  readonly lifecycle?: { readonly preStop?: object };
}

/** The images have no `sleep`, and Kubernetes has an action of its own from 1.30. */
export function canDrain(kubernetesVersion: string | undefined): boolean {
  return compareNumbers(/\d+\.\d+/.exec(kubernetesVersion ?? "")?.[0] ?? "0", "1.30") >= 0;
}

/** A Deployment whose servers go on answering for a moment after they are told to stop. Any other object stays as it is. */
export function draining<T extends { readonly kind: string; readonly spec?: unknown }>(object: T): T {
  const spec = object.spec as { template: { spec: { containers: Container[] } } };
  const pod = object.kind === "Deployment" ? spec.template.spec : undefined;
  if (!pod?.containers.some(({ name }) => SERVERS.includes(name))) return object;
  const containers = pod.containers.map((container) => {
    // A proxy that is no native sidecar would otherwise stop before the servers behind it.
    const seconds =
      container.name === PROXY_CONTAINER ? DRAIN_SECONDS + 2 : SERVERS.includes(container.name) && DRAIN_SECONDS;
    return seconds
      ? { ...container, lifecycle: { preStop: { sleep: { seconds } }, ...container.lifecycle } }
      : container;
  });
  return { ...object, spec: { ...spec, template: { ...spec.template, spec: { ...pod, containers } } } };
}
