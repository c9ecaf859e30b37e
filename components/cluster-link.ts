import * as pulumi from "@pulumi/pulumi";
import { linkSchema, linkSettingsOf } from "../core/args/link";
import type { LinkMode, LinkSettings } from "../core/linkerd/link";
import type { LinkEnds } from "../guards/declarations";
import type { PeerArgs } from "./args";
import { readEnds } from "./links/ends";
import { declareLinkObjects } from "./links/objects";
import { recordRemote } from "./links/record";
import { withSecretPems, type Grammar, parse } from "./scope/args";
import { assemble, whenAssembled } from "./scope/assemble";
import type { Scope } from "./scope/scope";
import type { LabelSelectorArgs } from "./webhook-args";

/** The cluster whose services are mirrored. It is only read. Give a kubeconfig, a context or both. */
export interface RemoteClusterArgs extends PeerArgs {
  /** The multicluster extension's namespace there. Default: the same as here. */
  readonly multiclusterNamespace?: pulumi.Input<string>;
  /** The `https://` URL at which this cluster's pods reach the remote API server. Default: the kubeconfig's. */
  readonly apiServerAddress?: pulumi.Input<string>;
  /** The remote account whose token the link gets. Default: `linkerd-service-mirror-remote-access-default`. */
  readonly serviceAccountName?: pulumi.Input<string>;
}

/** The remote cluster's gateway. */
export interface LinkGatewayArgs {
  /** The name of its Service. Default: `linkerd-gateway`. */
  readonly name?: pulumi.Input<string>;
  /** The namespace of its Service. Default: the multicluster extension's there. */
  readonly namespace?: pulumi.Input<string>;
  /** The IP addresses or host names at which this cluster reaches it. Default: those of the Service's load balancer. */
  readonly addresses?: pulumi.Input<pulumi.Input<string>[]>;
  /**
   * The port at which this cluster reaches it. Default: the Service's port, or for a NodePort Service its node port.
   */
  readonly port?: pulumi.Input<number>;
}

/** The args of `ClusterLink`. */
export interface ClusterLinkArgs {
  /**
   * The remote cluster's name here. It ends the mirrored services' names, and needs an entry in the multicluster
   * chart's value `controllers`.
   */
  readonly clusterName: string;
  /** How to reach the cluster whose services are mirrored. */
  readonly remote: RemoteClusterArgs;
  /** How traffic reaches the remote services. Default: `gateway`. */
  readonly mode?: LinkMode;
  /** Linkerd's namespace here. Default: `linkerd`. */
  readonly namespace?: pulumi.Input<string>;
  /** The multicluster extension's namespace here. Default: `linkerd-multicluster`. */
  readonly multiclusterNamespace?: pulumi.Input<string>;
  /** The remote gateway, only in the mode `gateway`. Default: read from its Service. */
  readonly gateway?: LinkGatewayArgs;
  /**
   * The remote services to mirror through the gateway, only in the mode `gateway`. An empty selector selects none.
   * Default: `mirror.linkerd.io/exported=true`.
   */
  readonly selector?: pulumi.Input<LabelSelectorArgs>;
  /**
   * The remote services to mirror pod to pod, not in the mode `federated`. An empty selector selects none. Default:
   * `mirror.linkerd.io/exported=remote-discovery`.
   */
  readonly remoteDiscoverySelector?: pulumi.Input<LabelSelectorArgs>;
  /**
   * The remote services that join `<service>-federated`. An empty selector selects none. Default:
   * `mirror.linkerd.io/federated=member`.
   */
  readonly federatedServiceSelector?: pulumi.Input<LabelSelectorArgs>;
  /** The keys of labels that are not copied to the mirrored services. Default: none. */
  readonly excludedLabels?: pulumi.Input<pulumi.Input<string>[]>;
  /** The keys of annotations that are not copied to the mirrored services. Default: none. */
  readonly excludedAnnotations?: pulumi.Input<pulumi.Input<string>[]>;
  /** This cluster's trust anchors. Required in an export, and used only there: otherwise the cluster is asked. */
  readonly trustAnchorsPem?: pulumi.Input<string>;
  /**
   * Deletes and recreates a link of this name that Linkerd's CLI or another tool has made. Without it, such a link is
   * refused. Default: false.
   */
  readonly adopt?: boolean;
}

type WithEnds = LinkSettings & { readonly ends?: LinkEnds };

const GRAMMAR: Grammar<WithEnds> = { schema: linkSchema, settingsOf: linkSettingsOf };

/**
 * Lets the provider's cluster mirror the services of a remote one, with the two Secrets and the Link that
 * `linkerd multicluster link-gen` would print. A link goes one way. It needs Linkerd 2.18 or later.
 *
 * @see docs/extensions.md
 */
export class ClusterLink extends pulumi.ComponentResource {
  /** The remote cluster's name. It resolves once the link has passed its checks. */
  readonly clusterName: pulumi.Output<string>;

  constructor(name: string, args: ClusterLinkArgs, opts: pulumi.ComponentResourceOptions = {}) {
    // The objects follow from the remote cluster, so there is always something to wait for.
    const parsed = { ...parse("ClusterLink", name, args ?? {}, GRAMMAR), settings: undefined };
    super("linkerd:index:ClusterLink", name, withSecretPems(linkSchema, args), opts);
    const inputs = { kubeconfig: args.remote.kubeconfig, trustAnchorsPem: args.trustAnchorsPem };
    const made = assemble(this, parsed, opts, declareLink, async (scope, settings) => ({
      ...settings,
      ends: await readEnds(scope, settings, inputs),
    }));
    made.scope.gate.declare("linkName", { name, clusterName: args.clusterName });
    this.clusterName = made.output("clusterName");
    this.registerOutputs(made.toSave());
  }

  protected override initialize(): Promise<undefined> {
    return whenAssembled(this);
  }
}

function declareLink(scope: Scope, { ends = {}, ...settings }: WithEnds): Pick<ClusterLink, "clusterName"> {
  const remote = ends.there?.remote ?? ends.last;
  scope.gate.declare("link", { settings, ends });
  recordRemote(scope, settings, remote);
  declareLinkObjects(scope, settings, remote, ends.here?.version ?? remote?.version);
  return { clusterName: scope.gate.after(settings.clusterName) };
}
