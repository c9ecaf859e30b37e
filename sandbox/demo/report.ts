/** The lines of the demo's summary. */
import { CONTROL_PLANE_NS_LABEL, PROXY_TRUST_ANCHORS_ENV } from "../../core/linkerd/names";
import { certificatesIn } from "../../core/rotation/live";
import { DAY } from "../../core/time";
import { containersOf, type Pod } from "../cluster/objects";
import type { Check } from "../linkerd-check";
import { INJECTOR_SERVICE } from "../webhooks/services";

const MOST_NAMES = 4;

export interface State {
  readonly deployment: { readonly resources: readonly { readonly type: string; readonly id?: string }[] };
}

export interface Outputs {
  readonly expiries: Readonly<Record<string, string>>;
  readonly nextStep: string;
}

function table(rows: readonly (readonly [string, string])[]): string[] {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `${left.padEnd(width)}  ${right}`);
}

/** The Kubernetes objects by kind. An object that the stack only patches is marked so. */
export function describeObjects({ deployment }: State): string[] {
  const objects = deployment.resources.flatMap(({ type, id }) => {
    const [, kind, patch] = /^kubernetes:.*:(\w+?)(Patch)?$/.exec(type) ?? [];
    return kind && id ? [{ kind, id, patch }] : [];
  });
  const owned = new Set(objects.filter(({ patch }) => !patch).map(({ kind, id }) => `${kind} ${id}`));
  const byKind = new Map<string, Set<string>>();
  for (const { kind, id } of objects) {
    byKind.set(kind, new Set(byKind.get(kind)).add(owned.has(`${kind} ${id}`) ? id : `${id} (patched)`));
  }
  return table(
    [...byKind.keys()].sort().flatMap((kind) => {
      const names = [...(byKind.get(kind) ?? [])].sort();
      const shown = names.length > MOST_NAMES ? [`${names.length} objects`] : names;
      return shown.map((name, index) => [index === 0 ? kind : "", name] as const);
    }),
  );
}

export function describeExpiries(expiries: Outputs["expiries"], now: Date): string[] {
  const days = (time: string): number => Math.round((Date.parse(time) - now.getTime()) / DAY);
  return table(Object.entries(expiries).map(([name, time]) => [name, `expires ${time} (in ${days(time)} days)`]));
}

export function describeAdmission(pod: Pod, realInjector: boolean): string[] {
  const host = `${INJECTOR_SERVICE}.${pod.metadata.labels?.[CONTROL_PLANE_NS_LABEL]}.svc`;
  const bundle = containersOf(pod)
    .flatMap(({ env = [] }) => env)
    .find(({ name }) => name === PROXY_TRUST_ANCHORS_ENV)?.value;
  return [
    `A pod in the namespace ${pod.metadata.namespace} was admitted, and got a proxy.`,
    `The API server called ${host} over TLS, and verified it against the webhook's caBundle.`,
    `${realInjector ? "Linkerd's own injector" : "A stand-in for Linkerd's injector"} answered, with the certificate in the live Secret.`,
    ...certificatesIn(bundle).map(({ subject }) => `The proxy trusts ${subject}`),
  ];
}

export function describeChecks(checks: readonly Check[]): string[] {
  const problems = checks.filter(({ result }) => result !== "success");
  return [
    `${checks.length - problems.length} of ${checks.length} checks passed.`,
    ...problems.map(({ result, description, error, hint }) => `${result}: ${description}: ${error} (${hint})`),
  ];
}
