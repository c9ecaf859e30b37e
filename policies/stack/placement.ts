/** Which namespace an installation is in. */
import * as names from "../../core/linkerd/names";
import { possibleSecrets } from "../../core/linkerd/webhooks";
import { type StackObject, UNKNOWN_NAME } from "./objects";
import { isNamedLikeConfig, webhookServedBy } from "./recognise";
import { at, textAt, UNKNOWN } from "./unknown";

/** The namespace of the Service that a webhook configuration calls. */
export function calledNamespace({ body }: StackObject): string | undefined {
  const target = at(body, "webhooks", 0, "clientConfig", "service", "namespace");
  return target === UNKNOWN ? UNKNOWN_NAME : textAt(target);
}

/** A webhook configuration belongs where its server is, whichever namespace it calls. */
export function homeOf(object: StackObject, linkerd: readonly StackObject[], complete: boolean): string | undefined {
  const webhook = webhookServedBy(object.kind, object.body);
  const called = calledNamespace(object);
  if (!webhook || !called || called === UNKNOWN_NAME) return object.namespace ?? called;
  const holding = (kind: string, wanted: readonly string[]): (string | undefined)[] =>
    linkerd.filter((other) => other.kind === kind && wanted.includes(other.name)).map(({ namespace }) => namespace);
  const isEmpty = complete && linkerd.every(({ namespace }) => namespace !== called);
  const secrets = possibleSecrets(webhook).map(({ name }) => name);
  const homes = [
    ...holding("Deployment", [webhook.deployment, webhook.service]),
    ...(isEmpty ? holding("Secret", secrets) : []),
    ...(isEmpty ? holding("Deployment", names.CONTROL_PLANE_DEPLOYMENTS) : []),
    ...(isEmpty ? holding("ConfigMap", [names.LINKERD_CONFIG_MAP]) : []),
  ];
  return homes.includes(called) || homes.includes(UNKNOWN_NAME) ? called : (homes[0] ?? called);
}

/** Whether the object's name and namespace are all that suggests Linkerd. */
export function isInUsualPlace({ kind, body, namespace }: StackObject): boolean {
  return isNamedLikeConfig(kind, body) && namespace === names.DEFAULT_NAMESPACE;
}
