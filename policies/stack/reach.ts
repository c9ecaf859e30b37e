/** Whether a webhook is called for a namespace, given the labels that the stack leaves on it. */
import { isRecord } from "../../core/kubernetes/manifest";
import { type Labels, requirements, selects } from "../../core/kubernetes/selectors";
import * as names from "../../core/linkerd/names";
import { linkerdVersion } from "../../core/linkerd/version";
import { webhookConfiguration } from "../../core/linkerd/webhooks";
import { covers, INJECTED, LEASES, NODES, type Request, WORKLOADS } from "./admission";
import type { Configuration, Install } from "./install";
import { type StackObject, UNKNOWN_NAME } from "./objects";
import { isRuleList, isSelector } from "./shapes";
import { at, type Fields, fieldsAt, listAt, textAt, UNKNOWN, type Unknown } from "./unknown";

export type Verdict = boolean | Unknown;

/** True if every verdict is true, false if any is false, whatever the unknown ones turn out to be. */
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

const DECISIVE = ["failurePolicy", "rules", "namespaceSelector", "objectSelector"];

/** A configuration's webhooks, as far as the stack decides when they are called. */
export function decided({ webhook, object, entries }: Configuration, { namespace, version }: Install): unknown[] {
  if (object.owners.length > 0) return [...entries];
  // A patch alone, such as one of `caBundle`, may say nothing of that. One that does is of Linkerd's own configuration.
  const context = { namespace, version: version ?? linkerdVersion(), highAvailability: false };
  const { rules, objectSelector } = webhookConfiguration(webhook, context).webhooks[0]!;
  const usual: Fields = { failurePolicy: UNKNOWN, namespaceSelector: UNKNOWN, rules, objectSelector };
  return entries
    .filter((entry) => DECISIVE.some((field) => at(entry, field) !== undefined))
    .map((entry) => ({
      ...fieldsAt(entry),
      ...Object.fromEntries(DECISIVE.map((field) => [field, at(entry, field) ?? usual[field]])),
    }));
}

/** A namespace's labels once the stack is applied. They are unknown while its Patch may still come. */
function namespaceLabels(install: Install, name: string): Fields | Unknown {
  const { complete, isRemote, settings } = install.view;
  const labels = at(install.namespaceObject(name)?.body, "metadata", "labels");
  const elsewhere = settings.labelledNamespaces.includes(name);
  if (!complete || name === UNKNOWN_NAME || labels === UNKNOWN || (isRemote && !labels && !elsewhere)) return UNKNOWN;
  return { ...(elsewhere && { [names.EXEMPTION_LABEL]: names.EXEMPTION_VALUE }), ...fieldsAt(labels) };
}

export interface Target {
  /** Undefined for objects of the whole cluster. */
  readonly namespace: string | undefined;
  readonly labels: Fields | Unknown;
  /** The labels to try on each object. */
  readonly pods: readonly Labels[];
  /** The default is the creation of a pod or a Service. */
  readonly requests?: readonly Request[];
}

export interface NamespaceTarget extends Target {
  readonly namespace: string;
}

/** The first of the target's requests that the webhook's rules cover. */
export function covered(entry: unknown, { requests = INJECTED }: Target): Request | Unknown | undefined {
  const rules = at(entry, "rules");
  return isRuleList(rules) ? requests.find((request) => rules?.some((rule) => covers(rule, request))) : UNKNOWN;
}

/** Whether the webhook is called for any of the requests. A part that rules that out decides, whatever is unknown. */
export function reaches(entry: unknown, target: Target): Verdict {
  const request = covered(entry, target);
  const objects = at(entry, "objectSelector");
  // CEL is not evaluated. Only a condition that reads one of these can tell the cluster's own requests from others.
  const mayExempt = listAt(entry, "matchConditions").some((condition) =>
    /namespace|resource|kind|labels|userInfo/i.test(textAt(condition, "expression") ?? "namespace"),
  );
  return all(
    request === UNKNOWN ? UNKNOWN : request !== undefined,
    selectsNamespace(at(entry, "namespaceSelector"), target),
    isSelector(objects) ? target.pods.some((labels) => selects(objects, labels)) : UNKNOWN,
    mayExempt || at(entry, "matchConditions") === UNKNOWN ? UNKNOWN : true,
  );
}

function selectsNamespace(selector: unknown, { namespace, labels }: Target): Verdict {
  if (namespace === undefined) return true;
  if (!isSelector(selector)) return UNKNOWN;
  const terms = requirements(selector);
  const decidable = terms.filter(({ key }) =>
    key === names.NAMESPACE_NAME_LABEL ? namespace !== UNKNOWN_NAME : at(labels, key) !== UNKNOWN,
  );
  // The server writes this label on every namespace, over any value that it is given.
  const real = { ...(fieldsAt(labels) as Labels), [names.NAMESPACE_NAME_LABEL]: namespace };
  return all(selects({ matchExpressions: decidable }, real), decidable.length === terms.length || UNKNOWN);
}

/** What a webhook refuses, as the end of a sentence. For one that reaches the target. */
export function describeReach(entry: unknown, target: Target): string {
  const { operation, resource } = covered(entry, target) as Request;
  return `${operation} of ${resource}${target.namespace ? ` in ${target.namespace}` : ""}`;
}

/** A pod with no labels, and the two that a cluster cannot do without. */
const SYSTEM_PODS: readonly Labels[] = [{}, { "k8s-app": "kube-dns" }, { "k8s-app": "kube-proxy" }];

const NODE_LEASES = "kube-node-lease";

export function kubeSystem(install: Install): NamespaceTarget {
  const namespace = names.KUBE_SYSTEM;
  return { namespace, labels: namespaceLabels(install, namespace), pods: SYSTEM_PODS, requests: WORKLOADS };
}

/** What keeps nodes in the cluster, outside kube-system. */
export function nodes(install: Install): Target[] {
  return [
    { namespace: undefined, labels: {}, pods: [{}], requests: NODES },
    { namespace: NODE_LEASES, labels: namespaceLabels(install, NODE_LEASES), pods: [{}], requests: LEASES },
  ];
}

/** The pods of the control plane, with the labels of Linkerd's chart where the stack does not show them. */
export function controlPlane(install: Install): NamespaceTarget {
  const { namespace } = install;
  const pods = names.CONTROL_PLANE_DEPLOYMENTS.map((name): Labels => {
    const shown = podLabels(install.find("Deployment", name));
    return (
      shown ?? { [names.COMPONENT_LABEL]: name.replace("linkerd-", ""), [names.CONTROL_PLANE_NS_LABEL]: namespace }
    );
  });
  return { namespace, labels: namespaceLabels(install, namespace), pods, requests: WORKLOADS };
}

export function podLabels(deployment: StackObject | undefined): Labels | undefined {
  const labels = at(deployment?.body, "spec", "template", "metadata", "labels");
  return isRecord(labels) ? (labels as Labels) : undefined;
}
