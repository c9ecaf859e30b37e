import { EXTENSION_HINTS as HINTS } from "../extensions/hints";
import { componentLabel, LEGACY_CONTROLLER, type Link, linksOf } from "../extensions/links";
import { CLUSTER_NAME_LABEL } from "../extensions/recognise";
import { type Needed, needed, type Site, stopped } from "../extensions/site";
import { type Finding, unchecked, violation } from "../finding";
import type { Rule } from "../rule";
import { UNKNOWN_NAME } from "../stack/objects";
import { at, textAt } from "../stack/unknown";

const SHARED_ROLE = "linkerd-multicluster-controller-access-local-resources";

export const linkController: Rule = {
  name: "link-controller",
  description: "Each Link must have one controller, with its permissions.",
  *checkExtensions(site) {
    if (site.view.complete) for (const link of linksOf(site)) yield* faultsOf(site, link);
  },
};

function* faultsOf(site: Site, link: Link): Iterable<Finding> {
  const { object, target, controllers, isSurveyed } = link;
  const [controller, second] = controllers;
  if (target === UNKNOWN_NAME)
    return yield unchecked(object, "is for a cluster whose name is not known yet.", HINTS.controllerRunning);
  if (!controller) {
    // The chart renders its shared role with or without controllers.
    if (site.makesAny([...permissions(link, false), ...permissions(link, true)])) {
      const fix = `Add { link: { ref: { name: "${target}" } } } to the multicluster chart's value controllers.`;
      yield* violation(object, `has no controller, so nothing is mirrored. ${fix}`, HINTS.controllerRunning);
    } else if (!isSurveyed) {
      yield unchecked(object, "has no controller among this stack's objects.", HINTS.controllerRunning);
    }
    return;
  }
  if (second) {
    const fix = "Remove the one that `linkerd multicluster link` made, which keeps the lease from the chart's.";
    const fault = `has ${controllers.length} controllers: ${controllers.map(({ title }) => title).join(" and ")}. ${fix}`;
    return yield* violation(object, fault, HINTS.controllerRunning);
  }
  const isLegacy = componentLabel(controller) === LEGACY_CONTROLLER;
  const fix = `Keep it as ${isLegacy ? "`linkerd multicluster link`" : "the chart"} renders it, and the Link in its namespace.`;
  yield* stopped(controller, "Give it one or more.", HINTS.controllerRunning);
  yield* site.lacking(object, permissions(link, isLegacy), fix);
  // A legacy controller may make its probe's Service itself.
  if (!isLegacy && textAt(object.body, "spec", "gatewayAddress") && !hasProbe(site, target)) {
    const advice = "Turn gateway.enabled on in its entry of the chart's controllers, or link without a gateway.";
    yield* violation(
      object,
      `goes through a gateway, and has no Service probe-${target}. ${advice}`,
      HINTS.gatewayProbe,
    );
  }
}

function permissions({ target, namespace }: Link, isLegacy: boolean): Needed[] {
  const prefix = isLegacy ? "linkerd-service-mirror" : "controller";
  const local = isLegacy ? `${prefix}-access-local-resources-${target}` : `${SHARED_ROLE}-${target}`;
  const remote = `${prefix}-read-remote-creds-${target}`;
  const hint = HINTS.controllerRbac;
  return [
    needed("ServiceAccount", `${prefix}-${target}`, namespace, hint),
    needed("ClusterRole", isLegacy ? local : SHARED_ROLE, undefined, hint),
    needed("ClusterRoleBinding", local, undefined, hint),
    needed("Role", remote, namespace, hint),
    needed("RoleBinding", remote, namespace, hint),
  ];
}

function hasProbe(site: Site, target: string): boolean {
  return site.all("Service").some(({ body }) => {
    const labels = at(body, "metadata", "labels");
    return at(labels, CLUSTER_NAME_LABEL) === target && at(labels, "mirror.linkerd.io/mirrored-gateway") !== undefined;
  });
}
