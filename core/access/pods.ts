/** What the pods behind an access policy show: their ports, and their probes. */
import type { Manifest } from "../kubernetes/manifest";
import { type LabelSelector, type Labels, requirements, selects } from "../kubernetes/selectors";
import { objectsAt, valueAt } from "../overlay/paths";
import { GRPC_PROBE } from "./objects";
import { portOf } from "./settings";

/** A pod, or a workload's template of one. */
export type PodLike = Pick<Manifest, "metadata"> & { readonly spec?: unknown };

/** The usual paths of a probe, for pods that do not exist yet. */
export const USUAL_PROBES = ["/health", "/healthz", "/live", "/livez", "/ready", "/readyz"];
/** Linkerd's default `proxy.opaquePorts`. A Server overrides that list. */
export const OPAQUE_PORTS = [25, 587, 3306, 4444, 5432, 6379, 9300, 11_211];

const containersOf = (pod: PodLike): Record<string, unknown>[] =>
  ["containers", "initContainers"].flatMap((list) => objectsAt(pod, ["spec", list]));

export function selected(pods: readonly PodLike[], selector: LabelSelector): PodLike[] {
  return pods.filter(({ metadata }) => selects(selector, (metadata?.labels ?? {}) as Labels));
}

/** Undefined for a name that the pod lacks. */
export function numberOf(port: unknown, pod: PodLike): number | undefined {
  const given = portOf(port);
  if (typeof given === "number") return given;
  return objectsAt(containersOf(pod), ["ports"]).find(({ name }) => name === given)?.containerPort as
    number | undefined;
}

export function probePathsOf(pods: readonly PodLike[], port: unknown): string[] {
  const paths = pods.flatMap((pod) => {
    const probes = ["livenessProbe", "readinessProbe", "startupProbe"].flatMap((key) =>
      objectsAt(containersOf(pod), [key]),
    );
    const isOnPort = (action: Record<string, unknown>): boolean => numberOf(action.port, pod) === numberOf(port, pod);
    return [
      ...objectsAt(probes, ["httpGet"])
        .filter(isOnPort)
        .map(({ path = "/" }) => String(path).replace(/\?.*/, "").replace(/^\/?/, "/")),
      ...objectsAt(probes, ["grpc"])
        .filter(isOnPort)
        .map(() => GRPC_PROBE),
    ];
  });
  return [...new Set(paths)].sort();
}

export interface Claim {
  readonly selector: LabelSelector;
  readonly port: unknown;
}

export function claimOf(server: Manifest): Claim | undefined {
  const selector = valueAt(server, "spec", "podSelector") as LabelSelector | undefined;
  return selector && { selector, port: valueAt(server, "spec", "port") };
}

/** Whether two Servers have a port of a pod in common: of one among `pods`, or of any that the narrower selects. */
export function collide(a: Claim, b: Claim, pods: readonly PodLike[]): boolean {
  const terms = ({ selector }: Claim): string[] =>
    requirements(selector).flatMap(({ key, operator, values }) =>
      operator === "DoesNotExist" ? [] : JSON.stringify([key, operator, values]),
    );
  const covers = (wide: Claim, narrow: Claim): boolean => terms(wide).every((term) => terms(narrow).includes(term));
  if (portOf(a.port) === portOf(b.port) && (covers(a, b) || covers(b, a))) return true;
  return selected(selected(pods, a.selector), b.selector).some(
    (pod) => (numberOf(a.port, pod) ?? NaN) === numberOf(b.port, pod),
  );
}
