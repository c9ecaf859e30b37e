import { parseVersion } from "../../core/linkerd/version";
import { quote } from "../../core/problems";
import { EXTENSION_HINTS as HINTS } from "../extensions/hints";
import { componentLabel, LEGACY_CONTROLLER, linksOf } from "../extensions/links";
import type { Site } from "../extensions/site";
import { unchecked, violation } from "../finding";
import type { Rule } from "../rule";
import { at, textAt, UNKNOWN } from "../stack/unknown";

const CREATED_BY = "linkerd.io/created-by";
const FIRST_MINOR_WITH_MANAGED_CONTROLLERS = 18;
const FIX = "Make it again with the CLI of the release that runs here, or use ClusterLink.";

export const linkRelease: Rule = {
  name: "link-release",
  description: "Each Link and its controller should be those of the release that the cluster runs.",
  *checkExtensions(site) {
    if (!site.view.complete) return;
    const release = releaseOf(site);
    const version = site.controlPlane?.version ?? parseVersion(site.view.settings.linkerdVersion ?? "");
    for (const { object, controllers, isSurveyed } of linksOf(site)) {
      const maker = at(object.body, "metadata", "annotations", CREATED_BY);
      const madeBy = /^linkerd\/cli (\S+)$/.exec(textAt(maker) ?? "")?.[1];
      if (maker === UNKNOWN) {
        yield unchecked(object, `has an annotation ${CREATED_BY} that is not known yet.`, HINTS.linkVersion);
      } else if (!madeBy) {
        yield* violation(
          object,
          `does not name its release in the annotation ${CREATED_BY}. ${FIX}`,
          HINTS.linkVersion,
        );
      } else if (release && madeBy !== release) {
        yield* violation(
          object,
          `was made by ${quote(madeBy)}, and the cluster runs ${release}. ${FIX}`,
          HINTS.linkVersion,
        );
      } else if (!release && !isSurveyed) {
        const reason = "cannot be compared with the cluster's release. Name that in full in settings.linkerdVersion.";
        yield unchecked(object, reason, HINTS.linkVersion);
      }

      if (((version ?? parseVersion(madeBy ?? ""))?.minor ?? 0) < FIRST_MINOR_WITH_MANAGED_CONTROLLERS) continue;
      for (const legacy of controllers.filter((one) => componentLabel(one) === LEGACY_CONTROLLER)) {
        const fix = "Name the link in the multicluster chart's value controllers, and remove this one.";
        yield* violation(
          legacy,
          `is a controller that no upgrade of the extension reaches. ${fix}`,
          HINTS.controllerManaged,
        );
      }
    }
  },
};

/** The real check compares with the CLI's release, which should be the cluster's. A milestone names none. */
function releaseOf({ controlPlane, view }: Site): string | undefined {
  const shown = controlPlane?.isChart ? undefined : textAt(controlPlane?.values, "linkerdVersion");
  return [shown, view.settings.linkerdVersion].find((text) => /^[a-z]+-\d+\.\d+\.\d+/.test(text ?? ""));
}
