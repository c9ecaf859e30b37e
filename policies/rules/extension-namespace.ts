import { EXTENSION_LABEL } from "../../core/linkerd/names";
import { EXTENSION_HINTS } from "../extensions/hints";
import { extensionOf, LABELLING_JOB, LINK_CRD } from "../extensions/recognise";
import { isOwned, type Site } from "../extensions/site";
import { vizOf } from "../extensions/viz";
import { type Finding, unchecked, violation } from "../finding";
import type { Rule } from "../rule";
import { namesOf, type StackObject, UNKNOWN_NAME } from "../stack/objects";
import { at, UNKNOWN } from "../stack/unknown";

export const extensionNamespace: Rule = {
  name: "extension-namespace",
  description: "The namespaces of viz and multicluster must have the label by which Linkerd's CLI finds them.",
  *checkExtensions(site) {
    if (!site.view.complete) return;
    const viz = vizOf(site);
    if (viz) yield* unlabelled(site, "viz", [viz.anchor], EXTENSION_HINTS.vizNamespace);
    yield* unlabelled(site, "multicluster", multiclusterSigns(site));
  },
};

/** In 2.14 the chart has no Deployment without a gateway. */
function multiclusterSigns(site: Site): StackObject[] {
  const accounts = isOwned(site.find("CustomResourceDefinition", LINK_CRD)) ? site.all("ServiceAccount") : [];
  return [
    ...site.deploymentsOf("multicluster"),
    ...accounts.filter(({ body }) => extensionOf(body) === "multicluster"),
  ];
}

/** A link's own controller may run in another namespace than the extension, so one labelled namespace is enough. */
function unlabelled(site: Site, extension: string, signs: readonly StackObject[], hint?: string): Finding[] {
  const homes = signs.map(({ namespace = "", urn }) => {
    const object = site.find("Namespace", namespace);
    return { urn, namespace, object, label: at(object?.body, "metadata", "labels", EXTENSION_LABEL) };
  });
  const isLabelled = ({ namespace, label }: (typeof homes)[number]): boolean =>
    label === extension || site.find("Job", LABELLING_JOB, namespace) !== undefined;
  if (homes.length === 0 || homes.some(isLabelled)) return [];

  const wanted = `${EXTENSION_LABEL}=${extension}`;
  const unseen = homes.find(
    ({ namespace, object, label }) => namespace === UNKNOWN_NAME || !isOwned(object) || label === UNKNOWN,
  );
  if (unseen) {
    const subject = {
      urn: unseen.urn,
      ...namesOf({ kind: "Namespace", name: unseen.namespace, namespace: undefined }),
    };
    return [unchecked(subject, `needs the label ${wanted}, and this stack does not show its labels.`, hint)];
  }
  const fix = "Add the label: the Helm hook that would do so is not in this stack.";
  return violation(
    homes[0]!.object!,
    `lacks the label ${wanted}, so \`linkerd ${extension}\` finds nothing. ${fix}`,
    hint,
  );
}
