import { selects } from "../../core/kubernetes/selectors";
import { INJECT_ANNOTATION, PROXY_CONTAINER } from "../../core/linkerd/names";
import { violation } from "../finding";
import type { Rule } from "../rule";
import { at, listAt } from "../stack/unknown";
import { isLinkerds } from "../workloads/objects";
import { getsProxy, injectionIn, isAsking } from "../workloads/proxy";

export const injectionReach: Rule = {
  name: "injection-reach",
  description: "A namespace or a pod that asks for a proxy must be one that Linkerd's injector acts on.",
  *checkAmong(object, apps) {
    const { kind, pod, metadata, name, namespace = name } = object;
    const isAsked = isAsking(
      at(kind === "Namespace" ? metadata : at(pod, "metadata"), "annotations", INJECT_ANNOTATION),
    );
    const hasProxy = ["containers", "initContainers"].some((list) =>
      listAt(pod, "spec", list).some((one) => at(one, "name") === PROXY_CONTAINER),
    );
    if (!isAsked || hasProxy || isLinkerds(object)) return;
    const { namespaceSelector, namespaces } = injectionIn(namespace, apps);
    const causes = [
      !selects(namespaceSelector, namespaces.get(namespace)!.labels!) &&
        `the namespace ${namespace} is exempt from the injector`,
      at(pod, "spec", "hostNetwork") === true && "a pod on the host's network gets none",
      !!pod &&
        getsProxy(object, apps) === false &&
        "the injector skips it, for a label of Linkerd's own, another mesh's sidecar or a bad value on its namespace",
    ];
    const cause = causes.find(Boolean);
    if (cause)
      yield* violation(
        object,
        `asks for a proxy, and ${cause}. Its traffic stays in clear: change that, or remove the annotation.`,
      );
  },
};
