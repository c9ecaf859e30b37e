import { EXTENSION_HINTS } from "../extensions/hints";
import { linksOf } from "../extensions/links";
import { LINK_CRD } from "../extensions/recognise";
import { isOwned, needed } from "../extensions/site";
import { unchecked, violation } from "../finding";
import type { Rule } from "../rule";
import { at, isKnown, listAt, textAt } from "../stack/unknown";

const KIND = "CustomResourceDefinition";
const HINT = EXTENSION_HINTS.linkCrd;

export const linkCrd: Rule = {
  name: "link-crd",
  description: "The CRD of links must serve the version in which each Link is written.",
  *checkExtensions(site) {
    if (!site.view.complete) return;
    const crd = site.find(KIND, LINK_CRD);
    const links = linksOf(site);
    if (!isOwned(crd)) {
      const by = site.deploymentsOf("multicluster")[0] ?? links.find(({ isSurveyed }) => !isSurveyed)?.object;
      if (by) yield* site.lacking(by, [needed(KIND, LINK_CRD, undefined, HINT)], "", false);
      return;
    }
    const served = listAt(crd.body, "spec", "versions").filter((version) => at(version, "served"));
    const names = served.map((version) => at(version, "name"));
    for (const { object } of links) {
      const version = textAt(object.body, "apiVersion")?.split("/")[1];
      if (!version || !isKnown(at(crd.body, "spec", "versions"))) {
        yield unchecked(object, "or its CRD has a version that is not known yet.", HINT);
      } else if (!names.includes(version)) {
        const fix = "Upgrade the multicluster extension, or make the Link with the CLI of its release.";
        yield* violation(
          object,
          `is written in ${version}, and ${crd.title} serves ${names.join(", ") || "none"}. ${fix}`,
          HINT,
        );
      }
    }
  },
};
