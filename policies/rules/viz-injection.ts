import { PROXY_INJECTOR } from "../../core/linkerd/catalogue";
import { EXEMPTION_LABEL, EXEMPTION_VALUE, PROXY_CONTAINER } from "../../core/linkerd/names";
import { EXTENSION_HINTS } from "../extensions/hints";
import type { Site } from "../extensions/site";
import { vizOf } from "../extensions/viz";
import { unchecked, violation } from "../finding";
import type { Rule } from "../rule";
import type { StackObject } from "../stack/objects";
import { decided, podLabels, reaches, type Verdict } from "../stack/reach";
import { at, fieldsAt, listAt, UNKNOWN } from "../stack/unknown";

const INJECT = "linkerd.io/inject";
const HINT = EXTENSION_HINTS.vizInjection;

export const vizInjection: Rule = {
  name: "viz-injection",
  description: "Viz's pods should get a proxy, without which they cannot reach the mesh's.",
  *checkExtensions(site) {
    const viz = vizOf(site);
    if (!viz || !site.view.complete) return;
    const namespace = site.find("Namespace", viz.namespace);
    const unmeshed = viz.deployments.filter((deployment) => !hasProxy(deployment));
    if (namespace && unmeshed[0] && at(namespace.body, "metadata", "labels", EXEMPTION_LABEL) === EXEMPTION_VALUE) {
      const fault = `has the label ${EXEMPTION_LABEL}=${EXEMPTION_VALUE}, so viz's pods get no proxy. Remove the label.`;
      return yield* violation(namespace, fault, HINT);
    }
    for (const deployment of unmeshed) {
      const own = at(deployment.body, "spec", "template", "metadata", "annotations", INJECT);
      const asked = own || (namespace ? at(namespace.body, "metadata", "annotations", INJECT) : UNKNOWN);
      const isReached = isSentToInjector(site, deployment, namespace);
      if (asked !== UNKNOWN && asked !== "enabled" && asked !== "ingress") {
        yield* violation(deployment, `asks for no proxy. Annotate its pods with ${INJECT}=enabled.`, HINT);
      } else if (!isReached) {
        const fix = "Widen the injector's namespaceSelector or objectSelector, or add the labels that they ask for.";
        yield* violation(deployment, `has pods that the proxy injector does not select. ${fix}`, HINT);
      } else if (asked === UNKNOWN || isReached === UNKNOWN) {
        yield unchecked(
          deployment,
          "gets a proxy or not by a label or an annotation that this run does not show.",
          HINT,
        );
      }
    }
  },
};

function hasProxy({ body }: StackObject): boolean {
  return ["containers", "initContainers"]
    .flatMap((list) => listAt(body, "spec", "template", "spec", list))
    .some((container) => at(container, "name") === PROXY_CONTAINER);
}

/** An injector that is not in the stack is taken to have Linkerd's own selectors. */
function isSentToInjector({ controlPlane }: Site, deployment: StackObject, namespace?: StackObject): Verdict {
  const entries = controlPlane?.configurationsOf(PROXY_INJECTOR).flatMap((one) => decided(one, controlPlane)) ?? [];
  const labels =
    at(namespace?.body, "metadata", "labels") === UNKNOWN ? UNKNOWN : fieldsAt(namespace?.body, "metadata", "labels");
  const target = { namespace: deployment.namespace, labels, pods: [podLabels(deployment) ?? {}] } as const;
  const verdicts = entries.map((entry) => reaches(entry, target));
  if (entries.length === 0 || verdicts.includes(true)) return true;
  return verdicts.includes(UNKNOWN) || !namespace ? UNKNOWN : false;
}
