import { EXTENSION_HINTS } from "../extensions/hints";
import { LABELLING_JOB, PROMETHEUS_CONFIG } from "../extensions/recognise";
import { isOwned, needed, stopped } from "../extensions/site";
import { vizOf } from "../extensions/viz";
import { unchecked, violation } from "../finding";
import type { Rule } from "../rule";
import { at, listAt, UNKNOWN } from "../stack/unknown";

const OUTSIDE = "viz.linkerd.io/external-prometheus";
const HINT = EXTENSION_HINTS.prometheus;

export const vizPrometheus: Rule = {
  name: "viz-prometheus",
  description: "Viz should have its own Prometheus, whole, or its namespace should name an outside one.",
  *checkExtensions(site) {
    const viz = vizOf(site);
    if (!viz || !site.view.complete) return;
    const namespace = site.find("Namespace", viz.namespace);
    const outside = at(namespace?.body, "metadata", "annotations", OUTSIDE);
    const hook = site.find("Job", LABELLING_JOB, viz.namespace);
    const hookArgs = listAt(at(hook?.body, "spec", "template", "spec", "containers", 0), "args");
    if ((outside && outside !== UNKNOWN) || hookArgs.includes("--prometheus-url")) return;

    const deployment = viz.deployment("prometheus");
    if (deployment) {
      const name = `linkerd-${viz.namespace}-prometheus`;
      const rbac = ["ClusterRole", "ClusterRoleBinding"].map((kind) => needed(kind, name, undefined, HINT));
      const fix = "Keep it as viz's chart renders it for this namespace, under that name.";
      yield* site.lacking(deployment, rbac, fix);
      yield* site.lacking(deployment, [needed("ConfigMap", PROMETHEUS_CONFIG, viz.namespace, HINT)], fix, true);
      yield* stopped(deployment, "Give it one, or use an outside Prometheus.", HINT);
    } else if (isOwned(namespace) && outside !== UNKNOWN) {
      const fix = `Annotate it with ${OUTSIDE}, set to the chart's prometheusUrl, or turn viz's own on.`;
      yield* violation(namespace, `has no Prometheus of viz's, and names no outside one. ${fix}`, HINT);
    } else {
      yield unchecked(
        viz.anchor,
        `has no Prometheus beside it, and this stack does not show ${OUTSIDE} on its namespace.`,
        HINT,
      );
    }
  },
};
