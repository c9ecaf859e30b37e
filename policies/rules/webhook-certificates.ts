import { hostFault, keyMatchFault, servingUsageFault, validityFault } from "../../core/pki/certificate-faults";
import type { Server } from "../../core/linkerd/catalogue";
import { webhookHints } from "../../core/linkerd/hints";
import { dnsName, possibleSecrets } from "../../core/linkerd/webhooks";
import { chainFindings, unreadableIn } from "../certificates/chain";
import { type Serving, servingOf } from "../certificates/serving";
import { absent, certificatesIn, obstacles, unforeseen } from "../certificates/slots";
import { type Finding, unchecked, violation } from "../finding";
import type { Rule } from "../rule";
import type { Install } from "../stack/install";
import { UNKNOWN_NAME } from "../stack/objects";

export const webhookCertificates: Rule = {
  name: "webhook-certificates",
  description:
    "Each webhook must serve a certificate that is in date, names its Service and is signed by its caBundle.",
  judgesArgs: true,
  *check(install) {
    for (const serving of servingOf(install))
      yield* servingFaults(serving, install, webhookHints(serving.webhook).valid);
  },
};

export function* servingFaults(
  serving: Serving<Server & { valuesKey: string }>,
  install: Install,
  hint: string,
): Iterable<Finding> {
  const { webhook, secret, certificate, key, leaf, bundles } = serving;
  const { now } = install.view;
  yield* unreadableIn([...bundles, ...(certificate ? [certificate] : [])], install.version, hint);
  for (const bundle of bundles) {
    yield* obstacles([bundle], hint);
    for (const held of certificatesIn(bundle)) yield* violation(held, validityFault(held.facts, now), hint);
  }
  if (!secret || !certificate || !key) {
    if (bundles[0]) yield absent(install, bundles[0], "Secret", possibleSecrets(webhook)[0].name, hint);
    return;
  }
  if (bundles.length === 0) yield unchecked(secret, `is in this stack, but ${webhook.configuration} is not.`, hint);

  const parts = [certificate, key, ...bundles];
  const madeUp = parts.find(({ chartMade }) => chartMade);
  if (madeUp && !parts.every(({ chartMade }) => chartMade)) {
    const fix = `Give all of crtPEM, keyPEM and caBundle under ${webhook.valuesKey}, or none of them.`;
    yield* violation(madeUp, `is made up by the chart, and so cannot match what you supplied. ${fix}`, hint);
  }

  yield* obstacles([certificate, key], hint);
  yield* unforeseen(certificate, leaf, hint);
  if (!leaf) return;
  if (certificate.value && key.value) yield* violation(leaf, keyMatchFault(certificate.value[0], key.value), hint);
  yield* violation(leaf, validityFault(leaf.facts, now), hint);
  yield* violation(leaf, servingUsageFault(leaf.facts), hint);
  if (install.namespace === UNKNOWN_NAME) yield unchecked(secret, "is in a namespace that is not known yet.", hint);
  else if (!isForElsewhere(serving, install))
    yield* violation(leaf, hostFault(leaf.facts, dnsName(webhook, install.namespace)), hint);
  for (const bundle of bundles) {
    yield* chainFindings({ file: certificate, leaf, bundle, now, hint, purpose: { version: install.version } });
  }
}

/** Away from Linkerd, a certificate for another namespace may be an original. Only the whole stack tells. */
function isForElsewhere({ webhook, leaf }: Serving<Server>, { isSettled, view }: Install): boolean {
  return !isSettled && !view.complete && (leaf?.facts.subjectAltNames ?? "").includes(`DNS:${webhook.service}.`);
}
