/** The resources of a stack that can bear on Linkerd, copied out of the SDK's proxies. */
import type { PolicyProviderResource, PolicyResource, ResourceValidationArgs } from "@pulumi/policy";
import { WEBHOOKS } from "../../core/linkerd/catalogue";
import { EXEMPTION_LABEL, KUBE_SYSTEM } from "../../core/linkerd/names";
import { isLinkerdRelease } from "./release";
import { at, type Fields, snapshot, textAt, UNKNOWN } from "./unknown";

export const COMPONENT_PREFIX = "linkerd:index:";
export const RELEASE = "kubernetes:helm.sh/v3:Release";
const KUBERNETES_TYPE = /^kubernetes:[^:]+:(\w+?)(Patch)?$/;

export interface Resource {
  readonly urn: string;
  readonly type: string;
  readonly name: string;
  /** The inputs. Outputs would hold other owners' fields, and are empty while a provider's config is unknown. */
  readonly props: Fields;
  readonly ignoreChanges: readonly string[];
  /** Equal for providers that are configured for the same cluster. */
  readonly cluster: string;
  /** False in the preview of a stack that makes its own cluster. */
  readonly isClusterKnown: boolean;
  readonly provider?: { readonly name: string; readonly serverSideApply: boolean; readonly namespace?: string };
}

type SdkResource = ResourceValidationArgs | PolicyResource;

export function kubernetesKind(type: string): { kind: string; isPatch: boolean } | undefined {
  const match = KUBERNETES_TYPE.exec(type);
  return match ? { kind: match[1]!, isPatch: match[2] !== undefined } : undefined;
}

/** Objects that say nothing of Linkerd on their own, but that a rule may look up once it is there. */
const CONTEXT_KINDS = new Set(["Namespace", "PodDisruptionBudget"]);
const NAMED_KINDS = new Set(["Secret", "ConfigMap", "Deployment"]);

export function isLinkerdObject(kind: string, body: unknown): boolean {
  if (NAMED_KINDS.has(kind)) return LINKERD_NAMES.test(textAt(body, "metadata", "name") ?? "");
  if (kind === "Certificate") return LINKERD_NAMES.test(textAt(body, "spec", "secretName") ?? "");
  if (kind === "Namespace") {
    const label = at(body, "metadata", "labels", EXEMPTION_LABEL);
    return at(body, "metadata", "name") === KUBE_SYSTEM && label !== undefined && label !== UNKNOWN;
  }
  return kind.endsWith("WebhookConfiguration") && webhookServedBy(kind, body) !== undefined;
}

const LINKERD_NAMES =
  /^linkerd-(config|destination|identity(-issuer|-trust-roots)?|(proxy-injector|sp-validator|policy-validator)(-k8s-tls|-tls)?)$/;

/** Which of Linkerd's webhooks a configuration is for, even under a wrong name. */
export function webhookServedBy(kind: string, body: unknown): (typeof WEBHOOKS)[number] | undefined {
  const entries = at(body, "webhooks");
  const names = [
    textAt(body, "metadata", "name"),
    ...Array.from({ length: Array.isArray(entries) ? entries.length : 0 }, (_, index) => [
      textAt(entries, index, "name"),
      textAt(entries, index, "clientConfig", "service", "name"),
    ]).flat(),
  ];
  const candidates = WEBHOOKS.filter((webhook) => webhook.kind === kind);
  return names
    .map((name) => candidates.find(({ service }) => name?.includes(service)))
    .find((webhook) => webhook !== undefined);
}

/** `linkerd`: it shows that Linkerd is here. `context`: it is kept in case Linkerd is. Decided with few reads. */
export function relevance({ type, props }: SdkResource): "linkerd" | "context" | undefined {
  if (type.startsWith(COMPONENT_PREFIX)) return "linkerd";
  if (type === RELEASE) return isLinkerdRelease(props) ? "linkerd" : undefined;
  const kind = kubernetesKind(type)?.kind;
  if (!kind) return undefined;
  if (isLinkerdObject(kind, props)) return "linkerd";
  return CONTEXT_KINDS.has(kind) ? "context" : undefined;
}

export function copyResource({ urn, type, name, props, opts, provider }: SdkResource): Resource {
  return {
    urn,
    type,
    name,
    props: snapshot(props) as Fields,
    ignoreChanges: opts.ignoreChanges,
    cluster: clusterOf(provider),
    isClusterKnown: CLUSTER_FIELDS.every((field) => at(provider?.props, field) !== UNKNOWN),
    provider: provider && {
      name: provider.name,
      // A provider's booleans arrive as text from most SDKs.
      serverSideApply: ![false, "false"].includes(at(provider.props, "enableServerSideApply") as string),
      namespace: textAt(provider.props, "namespace"),
    },
  };
}

const CLUSTER_FIELDS = ["clusterIdentifier", "renderYamlToDirectory", "kubeconfig", "context", "cluster"];

function clusterOf(provider: PolicyProviderResource | undefined): string {
  const [identifier, ...address] = CLUSTER_FIELDS.map((field) => at(provider?.props, field));
  if (typeof identifier === "string") return identifier;
  return address.includes(UNKNOWN) ? provider!.urn : JSON.stringify(address);
}
