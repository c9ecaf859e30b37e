/** `Overlay`'s args. */
import type * as pulumi from "@pulumi/pulumi";
import type { Patch } from "../core/overlay/patches/types";
import type { ReferenceRule, Removal } from "../core/overlay/types";

/** A change to every use of one image. An empty string counts as not set. */
export interface ImageOverrideArgs {
  /** The whole repository as the manifests spell it, host and port included, without tag or digest. */
  readonly name: pulumi.Input<string>;
  /** Another repository, with its host. The tag and digest stay. */
  readonly newName?: pulumi.Input<string>;
  /** Another tag, or `tag@digest`. Alone, a tag drops the digest. Quote it in YAML: a number is refused. */
  readonly newTag?: pulumi.Input<string>;
  /** Another digest, as `sha256:…`. Alone, it drops the tag. */
  readonly digest?: pulumi.Input<string>;
  /** A Flux ImagePolicy, as `namespace:name`. An export marks the image with it. */
  readonly policy?: pulumi.Input<string>;
}

/** Labels to add to every object. */
export interface LabelSetArgs {
  /** The labels. */
  readonly pairs: pulumi.Input<Record<string, pulumi.Input<string>>>;
  /** Also label pod, job and volume claim templates. Default: false. */
  readonly includeTemplates?: pulumi.Input<boolean>;
  /** Also label templates, and add the labels to selectors, which a live workload cannot change. Default: false. */
  readonly includeSelectors?: pulumi.Input<boolean>;
}

/**
 * The args of `Overlay`. The order is fixed: add `resources`, drop `remove`, apply `patches`, rename once, repair
 * references, then set labels and images. A kind is written with its group, as kubectl does: `Secret`,
 * `Deployment.apps`.
 */
export interface OverlayArgs {
  /**
   * YAML or JSON files, relative to the folder of `Pulumi.yaml`. A folder stands for its `.yaml`, `.yml` and `.json`
   * files, without subfolders.
   */
  readonly base?: string[];
  /**
   * More base objects, already parsed, after those of `base`. Any field may be an Output, but for the `apiVersion`,
   * kind, name and namespace.
   */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- Pulumi's schema inference refuses `unknown`.
  readonly manifests?: Record<string, any>[];
  /**
   * Whole objects that only this environment has. In a stack's config, prefer a file in `base`: `pulumi config set`
   * rewrites an unquoted `1.10` as `1.1`.
   */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- Pulumi's schema inference refuses `unknown`.
  readonly resources?: Record<string, any>[];
  /**
   * Goes before each object's name. Namespaces, CRDs, APIServices, Linkerd's own objects and those in kube-system keep
   * theirs.
   */
  readonly namePrefix?: pulumi.Input<string>;
  /** Goes after each name that `namePrefix` would go before. */
  readonly nameSuffix?: pulumi.Input<string>;
  /**
   * Moves namespaced objects here, and gives a Namespace object this name. Linkerd's own objects and those in
   * kube-system stay.
   */
  readonly namespace?: pulumi.Input<string>;
  /** Labels to add to every object, as in Kustomize. */
  readonly labels?: pulumi.Input<pulumi.Input<LabelSetArgs>[]>;
  /**
   * Changes to images, applied in order, each to the result of the one before. They reach `containers`,
   * `initContainers` and image volumes at any depth.
   */
  readonly images?: pulumi.Input<pulumi.Input<ImageOverrideArgs>[]>;
  /** Objects to drop, by their names before the prefix. An entry that matches none, or several, is an error. */
  readonly remove?: pulumi.Input<pulumi.Input<Removal>[]>;
  /**
   * Strategic merge and JSON 6902 patches, applied in order, to the objects as they are before the prefix. The values
   * in a parsed patch may be Outputs.
   */
  // An entry must be plain too. But for a type that is only ever plain, Pulumi generates a Go SDK that does not compile.
  readonly patches?: pulumi.Input<Patch>[];
  /** Reference fields to follow, besides the built-in ones. */
  readonly references?: pulumi.Input<pulumi.Input<ReferenceRule>[]>;
  /**
   * Custom kinds that take no namespace, such as `Tenant.example.com`. Built-in kinds, some well-known ones and those
   * whose CRD is among the manifests are known already.
   */
  readonly clusterScopedKinds?: string[];
  /**
   * Kinds to leave out, with a warning, on a cluster without their CRD: `IngressRoute.traefik.io`. Any other kind that
   * the cluster does not serve is an error. It has no effect in an export.
   */
  readonly skipIfNotServed?: string[];
}
