/** The args of Linkerd's extensions, under `Mesh`'s `extensions` and for components of their own. */
import type * as pulumi from "@pulumi/pulumi";
import type { ImagesArgs, KeyPairArgs, ProtectionArgs } from "./args";

/** Where an extension's chart comes from, and how it is installed. */
export interface ExtensionChartArgs {
  /**
   * A namespace of its own, which is made for it with the labels that Linkerd expects. It cannot change while the
   * extension runs. Default: `linkerd-viz`, `linkerd-cni` or `linkerd-multicluster`.
   */
  readonly namespace?: pulumi.Input<string>;
  /**
   * False uses a namespace that exists, as one that holds a pull Secret already. It gets Linkerd's labels, and is never
   * deleted. Default: true.
   */
  readonly createNamespace?: boolean;
  /**
   * More values for its chart. `highAvailability`, `commonLabels` and the settings that the control plane's chart also
   * has come from the mesh, and a value that contradicts those or the mesh's is refused.
   */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- Pulumi's schema inference refuses `unknown`.
  readonly values?: pulumi.Input<Record<string, any>>;
  /**
   * A repository URL (`https://` or `oci://`), or a folder that holds `linkerd-viz`, `linkerd2-cni` or
   * `linkerd-multicluster`. Default: in a `Mesh`, `controlPlane.charts`; else Linkerd's own repository.
   */
  readonly charts?: pulumi.Input<string>;
  /** A vendor's name for the chart. Default: Linkerd's name. */
  readonly chartName?: pulumi.Input<string>;
  /**
   * The chart's version in the repository. Viz and multicluster may be one milestone behind the control plane, and
   * never ahead. Default: the one that was published for `linkerdVersion`.
   */
  readonly chartVersion?: pulumi.Input<string>;
}

/**
 * One extension of a `Mesh`.
 *
 * @see docs/extensions.md
 */
export interface ExtensionArgs extends ExtensionChartArgs {
  /** False removes the extension and its namespace. Default: true once the extension is named. */
  readonly enabled?: boolean;
}

/** Serving certificates of your own for viz, from the signer of `webhookAuthorities`. By default they are issued for you. */
export interface VizCertificateArgs {
  /** Your own certificate for the Service `tap`. Default: issued under `webhookAuthorities`. */
  readonly tap?: KeyPairArgs;
  /** Your own certificate for the Service `tap-injector`. Default: issued under `webhookAuthorities`. */
  readonly tapInjector?: KeyPairArgs;
}

/**
 * The viz extension of a `Mesh`. Its certificates renew and rotate with the webhooks'.
 *
 * @see docs/extensions.md
 */
export interface VizExtensionArgs extends ExtensionArgs, VizCertificateArgs {}

/**
 * The extensions of a `Mesh`. Naming one, even as `{}`, installs it.
 *
 * @see docs/extensions.md
 */
export interface ExtensionsArgs {
  /** Metrics, the dashboard and tap. Default: not installed. */
  readonly viz?: VizExtensionArgs;
  /**
   * The CNI plugin, with which meshed pods need no privileges. Naming it sets the control plane's value `cniEnabled`.
   * Default: not installed.
   */
  readonly cni?: ExtensionArgs;
  /** The gateway, and what a `ClusterLink` needs. Default: not installed. */
  readonly multicluster?: ExtensionArgs;
}

/** What an extension that stands alone must be told of its mesh. */
export interface LoneExtensionArgs extends ExtensionChartArgs, ProtectionArgs {
  /** The control plane's namespace. Default: `linkerd`. */
  readonly linkerdNamespace?: pulumi.Input<string>;
  /** The control plane's milestone or release. Default: `"2.20"`. */
  readonly linkerdVersion?: pulumi.Input<string>;
  /** The values of the control plane's chart, from which it takes those that both charts have. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- Pulumi's schema inference refuses `unknown`.
  readonly controlPlaneValues?: pulumi.Input<Record<string, any>>;
  /** A private registry for every image. Default: the charts' own registries. */
  readonly images?: ImagesArgs;
  /** Takes over objects that exist already. Without it they are reported before anything changes. Default: false. */
  readonly adopt?: boolean;
}

/** What an extension that stands alone must be told of its mesh, if its pods get proxies. */
export interface MeshedExtensionArgs extends LoneExtensionArgs {
  /** The domain of the mesh's identities. Default: `cluster.local`. */
  readonly trustDomain?: pulumi.Input<string>;
  /** The chart's high-availability values. Default: false. */
  readonly highAvailability?: pulumi.Input<boolean>;
}
