import { LINKERD_CONFIG_MAP } from "../../core/linkerd/names";
import type { Certificate } from "../../core/pki/x509";
import { CERTIFICATES } from "../certificates/slots";
import { EXTENSION_HINTS } from "../extensions/hints";
import { readServer } from "../extensions/kubeconfig";
import { credentialsOf, type Link, linksOf } from "../extensions/links";
import type { Site } from "../extensions/site";
import { unchecked, violation } from "../finding";
import type { Rule } from "../rule";
import { readConfig } from "../stack/linkerd-config";
import type { StackObject } from "../stack/objects";
import { textAt } from "../stack/unknown";

const HINT = EXTENSION_HINTS.linkAnchors;

export const linkTrust: Rule = {
  name: "link-trust",
  description: "Linked clusters must share a trust anchor.",
  *checkExtensions(site) {
    if (!site.view.complete) return;
    for (const link of linksOf(site)) {
      const [here, there] = [site.controlPlane?.linkerdConfig, remoteConfig(site, link)].map(anchorsIn);
      if (!here || !there) {
        const reason = `needs the same trust anchors in both clusters, and this run does not show those of ${here ? "the remote" : "its own"} one.`;
        if (!link.isSurveyed) yield unchecked(link.object, reason, HINT);
      } else if (!here.some(({ fingerprint }) => there.some((other) => other.fingerprint === fingerprint))) {
        // Bundles that merely differ are what a rotation looks like while it has reached only one cluster.
        const [ours, theirs] = [here, there].map((all) => all.map(({ subject }) => JSON.stringify(subject)).join(", "));
        const fix = "Give both meshes the same anchors. A running mesh gets a new one by rotation.";
        yield* violation(
          link.object,
          `joins a cluster that trusts ${ours} to one that trusts ${theirs}, and no certificate is in both. ${fix}`,
          HINT,
        );
      }
    }
  },
};

function anchorsIn(config: StackObject | undefined): readonly Certificate[] | undefined {
  const pem = textAt(readConfig(config?.data), "identityTrustAnchorsPEM");
  return pem ? CERTIFICATES(pem).value : undefined;
}

/** The remote cluster is the one whose provider has a kubeconfig for the same API server as the Link has. */
function remoteConfig(site: Site, link: Link): StackObject | undefined {
  const server = credentialsOf(site, link).value;
  const namespace = textAt(link.object.body, "spec", "targetClusterLinkerdNamespace");
  const found = (server ? (site.view.otherClusters?.() ?? []) : []).filter((object) => {
    if (object.kind !== "ConfigMap" || object.name !== LINKERD_CONFIG_MAP || object.namespace !== namespace)
      return false;
    const { kubeconfig, context } = object.owners[0]?.resource.provider ?? {};
    return kubeconfig !== undefined && readServer(kubeconfig, context).value === server;
  });
  return found.length === 1 ? found[0] : undefined;
}
