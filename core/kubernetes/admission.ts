/** How the API server decides whether to call a webhook. */
import type { AdmissionRule } from "../linkerd/catalogue";
import { NAMESPACE_NAME_LABEL } from "../linkerd/names";
import type { WebhookEntry } from "../linkerd/webhooks";
import { type Labels, selects } from "./selectors";

/** A request to create a namespaced object of the core API group. */
export interface Creation {
  readonly resource: "pods" | "services";
  readonly namespace: string;
  readonly namespaceLabels: Labels;
  readonly objectLabels: Labels;
}

export type Matching = Pick<WebhookEntry, "rules" | "namespaceSelector" | "objectSelector">;

export function isCalled({ rules, namespaceSelector, objectSelector }: Matching, request: Creation): boolean {
  // The server writes this label on every namespace, over any value that it is given.
  const namespaceLabels = { ...request.namespaceLabels, [NAMESPACE_NAME_LABEL]: request.namespace };
  return (
    (rules ?? []).some((rule) => covers(rule, request)) &&
    selects(namespaceSelector, namespaceLabels) &&
    selects(objectSelector, request.objectLabels)
  );
}

function covers(rule: AdmissionRule, { resource }: Creation): boolean {
  const lists = (values: string[] | undefined, wanted: string): boolean =>
    (values ?? []).some((value) => value === "*" || value === wanted);
  // `pods/*` also matches the pod itself, whose subresource is the empty one.
  const wholeObjects = (rule.resources ?? []).map((entry) => entry.replace(/\/\*$/, ""));
  return (
    rule.scope !== "Cluster" &&
    lists(rule.operations, "CREATE") &&
    lists(rule.apiGroups, "") &&
    lists(rule.apiVersions, "v1") &&
    lists(wholeObjects, resource)
  );
}
