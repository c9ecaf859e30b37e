/** Whether a webhook is called for a namespace, given the labels that the stack leaves on it. */
import { type Creation, isCalled, type Matching } from "../../core/kubernetes/admission";
import { isRecord } from "../../core/kubernetes/manifest";
import { type Labels, type LabelSelector, requirements } from "../../core/kubernetes/selectors";
import * as names from "../../core/linkerd/names";
import type { Install } from "./install";
import { type StackObject, UNKNOWN_NAME } from "./objects";
import { isRuleList, isSelector } from "./shapes";
import { at, type Fields, fieldsAt, UNKNOWN, type Unknown } from "./unknown";

export type Verdict = boolean | Unknown;

/** True if all are, false if any is not, whatever the unknown ones turn out to be. */
export function all(...verdicts: Verdict[]): Verdict {
  if (verdicts.includes(false)) return false;
  return verdicts.includes(UNKNOWN) ? UNKNOWN : true;
}

/** The API server defaults an unset policy to `Fail`. */
export function failsClosed(entry: unknown): Verdict {
  const policy = at(entry, "failurePolicy");
  return policy === UNKNOWN ? UNKNOWN : policy !== "Ignore";
}

export function describePolicy(entry: unknown): string {
  return at(entry, "failurePolicy") === undefined ? "failurePolicy is unset, which means Fail" : "failurePolicy: Fail";
}

/** A namespace's labels once the stack is applied. They are unknown while its Patch may still come. */
function namespaceLabels(install: Install, name: string): Fields | Unknown {
  const labels = at(install.namespaceObject(name)?.body, "metadata", "labels");
  if (!install.view.complete || name === UNKNOWN_NAME || labels === UNKNOWN) return UNKNOWN;
  const elsewhere = install.view.settings.labelledNamespaces.includes(name);
  return { ...(elsewhere && { [names.EXEMPTION_LABEL]: names.EXEMPTION_VALUE }), ...fieldsAt(labels) };
}

export interface Target {
  readonly namespace: string;
  readonly labels: Fields | Unknown;
  /** The labels of the pods to try. */
  readonly pods: readonly Labels[];
}

const EVERYTHING = [{ operations: ["*"], apiGroups: ["*"], apiVersions: ["*"], resources: ["*"] }];

/** Whether the webhook is called for any of the pods, or for a Service with the same labels. */
export function reaches(entry: unknown, { namespace, labels, pods }: Target): Verdict {
  // Each part is tried alone, so that one which rules the call out decides even while another is unknown.
  const passes = (part: keyof Matching): Verdict => {
    const value = at(entry, part);
    if (!(part === "rules" ? isRuleList(value) : isSelector(value))) return UNKNOWN;
    const terms = part === "namespaceSelector" ? requirements(value as LabelSelector) : [];
    const decidable = terms.filter(({ key }) =>
      key === names.NAMESPACE_NAME_LABEL ? namespace !== UNKNOWN_NAME : at(labels, key) !== UNKNOWN,
    );
    const matching = { rules: EVERYTHING, [part]: terms.length > 0 ? { matchExpressions: decidable } : value };
    const requests = (["pods", "services"] as const).flatMap((resource) =>
      pods.map((objectLabels): Creation => {
        return { resource, namespace, objectLabels, namespaceLabels: fieldsAt(labels) as Labels };
      }),
    );
    const called = requests.some((request) => isCalled(matching, request));
    return all(called, decidable.length === terms.length || UNKNOWN);
  };
  return all(passes("rules"), passes("namespaceSelector"), passes("objectSelector"));
}

/** A pod with no labels, and the two that a cluster cannot do without. */
const SYSTEM_PODS: readonly Labels[] = [{}, { "k8s-app": "kube-dns" }, { "k8s-app": "kube-proxy" }];

export function kubeSystem(install: Install): Target {
  return { namespace: names.KUBE_SYSTEM, labels: namespaceLabels(install, names.KUBE_SYSTEM), pods: SYSTEM_PODS };
}

/** The pods of the control plane, with the labels of Linkerd's chart where the stack does not show them. */
export function controlPlane(install: Install): Target {
  const { namespace } = install;
  const pods = names.CONTROL_PLANE_DEPLOYMENTS.map((name): Labels => {
    const shown = podLabels(install.find("Deployment", name));
    return (
      shown ?? { [names.COMPONENT_LABEL]: name.replace("linkerd-", ""), [names.CONTROL_PLANE_NS_LABEL]: namespace }
    );
  });
  return { namespace, labels: namespaceLabels(install, namespace), pods };
}

export function podLabels(deployment: StackObject | undefined): Labels | undefined {
  const labels = at(deployment?.body, "spec", "template", "metadata", "labels");
  return isRecord(labels) ? (labels as Labels) : undefined;
}
