/** Whether a workload's pods get a proxy, by the injector's own rules and the selectors that Linkerd's chart gives it. */
import type { ObjectMeta } from "../../core/kubernetes/manifest";
import { PROXY_INJECTOR } from "../../core/linkerd/catalogue";
import { asksForProxy, canTakeProxy, type Injection, injectionOf } from "../../core/linkerd/injection";
import { INJECT_ANNOTATION, NAMESPACE_NAME_LABEL } from "../../core/linkerd/names";
import { linkerdVersion } from "../../core/linkerd/version";
import { webhookConfiguration } from "../../core/linkerd/webhooks";
import { at, fieldsAt, isKnown, listAt, merge, textAt, UNKNOWN, type Unknown } from "../stack/unknown";
import type { AppObject, Apps } from "./objects";

export function injectionIn(namespace: string, apps: Apps): Injection {
  const marks = apps
    .home(namespace)
    .map(({ metadata }) => metadata)
    .reduce(merge, {});
  const labels = { ...fieldsAt(marks, "labels"), [NAMESPACE_NAME_LABEL]: namespace };
  const metadata = { name: namespace, labels, annotations: fieldsAt(marks, "annotations") } as ObjectMeta;
  const configuration = webhookConfiguration(PROXY_INJECTOR, {
    namespace,
    version: linkerdVersion(),
    highAvailability: false,
  });
  return injectionOf(configuration, { identity: { serviceAccountTokenProjection: true } }, [
    { apiVersion: "v1", kind: "Namespace", metadata },
  ]);
}

/** Unknown also where a namespace of another stack's decides. */
export function getsProxy(workload: AppObject, apps: Apps): boolean | Unknown {
  const { pod, namespace = "default" } = workload;
  const asked = apps.annotationOf(workload, INJECT_ANNOTATION);
  const hostNetwork = at(pod, "spec", "hostNetwork");
  if (!isKnown([asked, hostNetwork]) || (asked === undefined && apps.home(namespace).every(({ isPatch }) => isPatch)))
    return UNKNOWN;
  const containers = (list: string): object[] =>
    listAt(pod, "spec", list).map((one) => ({ name: textAt(one, "name"), image: textAt(one, "image") }));
  const injection = injectionIn(namespace, apps);
  const marks = {
    namespace,
    labels: fieldsAt(pod, "metadata", "labels"),
    annotations: fieldsAt(pod, "metadata", "annotations"),
  } as ObjectMeta;
  const spec = { hostNetwork, containers: containers("containers"), initContainers: containers("initContainers") };
  return asksForProxy(marks, injection) && canTakeProxy(spec, injection);
}

export function isAsking(value: unknown): boolean {
  return value === "enabled" || value === "ingress";
}
