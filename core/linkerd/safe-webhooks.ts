import { KUBE_SYSTEM, NAMESPACE_NAME_LABEL } from "./names";
import { narrow, selects } from "../kubernetes/selectors";
import type { LinkerdVersion } from "./version";
import { exclusionsOf, PROXY_INJECTOR, type WebhooksArgs } from "./webhooks";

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
