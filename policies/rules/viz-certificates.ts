import { possibleSecrets } from "../../core/linkerd/webhooks";
import { isOwned, type Site } from "../extensions/site";
import { vizOf, type VizServing, vizServingOf } from "../extensions/viz";
import { type Finding, unchecked, violation } from "../finding";
import type { Rule } from "../rule";
import { supplierOf, UNKNOWN_NAME } from "../stack/objects";
import { isCopied, suppliedBy } from "../stack/recognise";
import { at, UNKNOWN } from "../stack/unknown";
import { servingFaults } from "./webhook-certificates";

export const vizCertificates: Rule = {
  name: "viz-certificates",
  description:
    "Tap and tap-injector must each serve a certificate that is in date, names its Service and is signed by its caBundle.",
  *checkExtensions(site) {
    const all = vizServingOf(site);
    for (const serving of all) {
      const stray = strayed(site, serving);
      yield* stray.length > 0 ? stray : servingFaults(serving, serving.install, serving.hints.valid);
    }
    const viz = vizOf(site);
    for (const id of ["tap", "tap-injector"].filter((one) => !all.some(({ webhook }) => webhook.service === one))) {
      const deployment = viz?.deployment(id);
      if (deployment) yield unchecked(deployment, "is in this stack, but neither its certificate nor its caBundle is.");
    }
  },
};

/** Reports a Secret that the server lacks, if the stack has it, or has it written, in another namespace. */
function strayed(site: Site, { webhook, secret, install: { namespace }, hints }: VizServing): Finding[] {
  const { name } = possibleSecrets(webhook)[0];
  if (secret || !site.view.complete || supplierOf({ kind: "Secret", name, namespace }, site.objects)) return [];
  const others = site.objects.filter((object) => {
    const made = suppliedBy(object.kind, object.body) ?? object;
    return isOwned(object) && made.kind === "Secret" && made.name === name;
  });
  const mayBeHere = others.some(
    (other) =>
      [namespace, other.namespace].includes(UNKNOWN_NAME) ||
      isCopied(other.body) ||
      at(other.body, "metadata", "annotations") === UNKNOWN,
  );
  if (!others[0] || mayBeHere) return [];
  const fault = `is in the wrong namespace: viz needs Secret ${name} in ${namespace}. Set metadata.namespace.`;
  return violation(others[0], fault, hints.valid);
}
