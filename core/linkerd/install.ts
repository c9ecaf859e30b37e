/** Safety rules for an install as a whole. */
import type { Manifest } from "../kubernetes/manifest";
import { isManagedByPulumi } from "../kubernetes/ownership";
import { type Problem, quote, when } from "../problems";
import { configuredValue } from "../rotation/live";
import type { WebhookConfiguration } from "./webhooks";

/** Settings that would move a running Linkerd, or rename the identities of one that is being adopted. */
export function installProblems(
  { namespace, trustDomain }: { namespace: string; trustDomain: string },
  injector: Manifest | undefined,
  linkerdConfig: Manifest | undefined,
): Problem[] {
  const liveNamespace = (injector as Partial<WebhookConfiguration> | undefined)?.webhooks?.[0]?.clientConfig.service
    ?.namespace;
  const foreign = linkerdConfig && !isManagedByPulumi(linkerdConfig);
  const liveDomain = foreign ? configuredValue(linkerdConfig, "identityTrustDomain") : undefined;
  return [
    ...when(
      liveNamespace && liveNamespace !== namespace,
      "namespace",
      `is ${quote(namespace)}, but this cluster's Linkerd runs in ${quote(liveNamespace)}. A cluster holds one: use that namespace, or remove that install first.`,
    ),
    ...when(
      liveDomain && liveDomain !== trustDomain,
      "trustDomain",
      `is ${quote(trustDomain)}, but the running proxies use ${quote(liveDomain)}: set it to that`,
    ),
  ];
}
