/** Safety rules for an install as a whole. */
import type { Manifest } from "./manifest";
import { DEFAULT_TRUST_DOMAIN, KUBE_SYSTEM, NAMESPACE_NAME_LABEL } from "./names";
import { isManagedByPulumi } from "./ownership";
import { type Problem, quote } from "./problems";
import { configuredValue } from "./rotation/live";
import { narrow, selects } from "./selectors";
import { when } from "./settings";
import type { LinkerdVersion } from "./version";
import { exclusionsOf, PROXY_INJECTOR, type WebhookConfiguration, type WebhooksArgs } from "./webhooks";

/** Before 2.12 only the label keeps the injector out of kube-system. Where we do not set it, exclude it by name. */
export function safeWebhooks(
  given: WebhooksArgs = {},
  version: LinkerdVersion,
  exempt: readonly string[],
): WebhooksArgs {
  const matchExpressions = exclusionsOf(PROXY_INJECTOR, version).namespaces;
  if (exempt.includes(KUBE_SYSTEM) || !selects({ matchExpressions }, { [NAMESPACE_NAME_LABEL]: KUBE_SYSTEM }))
    return given;
  const byName = { key: NAMESPACE_NAME_LABEL, operator: "NotIn", values: [KUBE_SYSTEM] };
  const namespaceSelector = narrow([byName], given.proxyInjector?.namespaceSelector);
  return { ...given, proxyInjector: { ...given.proxyInjector, namespaceSelector } };
}

/** Settings that would move a running Linkerd, or rename the identities of one that is being adopted. */
export function installProblems(
  { namespace, trustDomain = DEFAULT_TRUST_DOMAIN }: { namespace: string; trustDomain?: string },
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
