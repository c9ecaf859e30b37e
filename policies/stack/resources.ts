/** The resources of a stack, copied out of the SDK's proxies. */
import type { PolicyProviderResource, PolicyResource, ResourceValidationArgs } from "@pulumi/policy";
import type { Subject } from "../finding";
import { at, type Fields, snapshot, textAt, UNKNOWN } from "./unknown";

export const COMPONENT_PREFIX = "linkerd:index:";
export const RELEASE = "kubernetes:helm.sh/v3:Release";
const KUBERNETES_TYPE = /^kubernetes:([^:/]+)[^:]*:(\w+?)(Patch)?$/;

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
  readonly provider?: {
    readonly name: string;
    readonly serverSideApply: boolean;
    readonly namespace?: string;
    readonly kubeconfig?: string;
    readonly context?: string;
  };
}

export type SdkResource = ResourceValidationArgs | PolicyResource;

export function kubernetesKind(type: string): { group: string; kind: string; isPatch: boolean } | undefined {
  const match = KUBERNETES_TYPE.exec(type);
  return match ? { group: match[1]!, kind: match[2]!, isPatch: match[3] !== undefined } : undefined;
}

/** A resource that is no Kubernetes object goes by its class and its name in the program. */
export function subjectOf({ urn, type, name }: Pick<Resource, "urn" | "type" | "name">): Subject {
  const kind = type.split(":").at(-1)!;
  return { urn, id: `${kind}/${name}`, title: `${kind} "${name}"` };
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
      kubeconfig: textAt(provider.props, "kubeconfig"),
      context: textAt(provider.props, "context"),
    },
  };
}

const CLUSTER_FIELDS = ["clusterIdentifier", "renderYamlToDirectory", "kubeconfig", "context", "cluster"];

function clusterOf(provider: PolicyProviderResource | undefined): string {
  const [identifier, ...address] = CLUSTER_FIELDS.map((field) => at(provider?.props, field));
  if (typeof identifier === "string") return identifier;
  return address.includes(UNKNOWN) ? provider!.urn : JSON.stringify(address);
}
