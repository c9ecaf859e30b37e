import { VIZ_SERVERS } from "../../core/linkerd/catalogue";
import { EXTENSION_HINTS } from "../extensions/hints";
import { isOwned, needed, stopped } from "../extensions/site";
import { clientOf, vizOf } from "../extensions/viz";
import { unchecked, violation } from "../finding";
import type { Rule } from "../rule";
import { UNKNOWN_NAME } from "../stack/objects";
import { at, isKnown, textAt } from "../stack/unknown";

const TAP = VIZ_SERVERS.find(({ id }) => id === "tap")!;
const HINT = EXTENSION_HINTS.tapApi;

export const tapApiService: Rule = {
  name: "tap-api-service",
  description: "Tap should answer for its APIService, since a dead one hangs every deletion of a namespace.",
  *checkExtensions(site) {
    const front = site.find(TAP.kind, TAP.configuration);
    // What is worked out from a chart's values has its backend in the same chart.
    if (!site.view.complete || !isOwned(front) || front.owners.some(({ chart }) => chart)) return;
    const viz = vizOf(site);
    const service = at(clientOf(front), "service");
    if (!viz) return yield unchecked(front, "is in this stack, but the Deployment that answers for it is not.", HINT);
    if (!isKnown(service) || viz.namespace === UNKNOWN_NAME) {
      return yield unchecked(front, "calls a Service that is not known yet.", HINT);
    }
    const called = ["namespace", "name"].map((field) => textAt(service, field) ?? "").join("/");
    const wanted = `${viz.namespace}/${TAP.service}`;
    if (called !== wanted) {
      return yield* violation(front, `calls Service ${called}, and tap is ${wanted}. Set spec.service to that.`, HINT);
    }
    const tap = viz.deployment(TAP.service);
    const backend = ["Service", ...(tap ? [] : ["Deployment"])].map((kind) =>
      needed(kind, TAP.service, viz.namespace, HINT),
    );
    yield* site.lacking(front, backend, "Keep it as viz's chart renders it, or remove the APIService too.", true);
    if (tap) yield* stopped(tap, "Give it one or more, or remove its APIService first.", HINT);
  },
};
