/** The webhooks' args. */
import type * as pulumi from "@pulumi/pulumi";
import type { FailurePolicy } from "../core/linkerd/webhooks";

/** One term of a Kubernetes label selector. */
export interface SelectorRequirementArgs {
  /** The label's key. */
  key: pulumi.Input<string>;
  /** `In`, `NotIn`, `Exists` or `DoesNotExist`. */
  operator: pulumi.Input<string>;
  /** The label's values. Required with `In` and `NotIn`, and refused with the other two. */
  values?: pulumi.Input<pulumi.Input<string>[]>;
}

/** A Kubernetes label selector. All of its terms must hold; an empty one selects everything. */
export interface LabelSelectorArgs {
  /** Labels that must have exactly these values. */
  matchLabels?: pulumi.Input<Record<string, pulumi.Input<string>>>;
  /** Further terms. */
  matchExpressions?: pulumi.Input<pulumi.Input<SelectorRequirementArgs>[]>;
}

/** The requests that a webhook sees. */
export interface AdmissionRuleArgs {
  /** Any of `CREATE`, `UPDATE`, `DELETE` and `CONNECT`, or `*`. */
  operations: pulumi.Input<pulumi.Input<string>[]>;
  /** The API groups. The core group is `""`. */
  apiGroups: pulumi.Input<pulumi.Input<string>[]>;
  /** The versions in those groups, or `*`. */
  apiVersions: pulumi.Input<pulumi.Input<string>[]>;
  /** The resources, in the plural: `pods`. */
  resources: pulumi.Input<pulumi.Input<string>[]>;
  /** `Namespaced`, `Cluster` or `*`. Default: `*`. */
  scope?: pulumi.Input<string>;
}

/**
 * Settings for one webhook. Where a chart installed elsewhere owns the configurations, all webhooks share one failure
 * policy, and the validators take no object selector or timeout.
 */
export interface WebhookArgs {
  /**
   * What the API server does when it cannot call the webhook. Default: `Fail` under `highAvailability`, else `Ignore`.
   */
  readonly failurePolicy?: pulumi.Input<FailurePolicy>;
  /** How long the API server waits for an answer, from 1 to 30. Default: 10. */
  readonly timeoutSeconds?: pulumi.Input<number>;
  /** Narrows the namespaces that the webhook sees. It adds to Linkerd's exclusions and cannot remove them. */
  readonly namespaceSelector?: pulumi.Input<LabelSelectorArgs>;
  /** Narrows the objects that the webhook sees. It adds to Linkerd's exclusions and cannot remove them. */
  readonly objectSelector?: pulumi.Input<LabelSelectorArgs>;
  /**
   * Replaces the webhook's rules. Only for a chart newer than this package: the refusal prints them. Default: those of
   * `linkerdVersion`.
   */
  readonly rules?: pulumi.Input<pulumi.Input<AdmissionRuleArgs>[]>;
}

/** Settings for the webhook configurations. */
export interface WebhooksArgs {
  /**
   * False leaves the configurations to a chart that is installed elsewhere, through `helmValues`. A `Mesh` then needs
   * `controlPlane.enabled` false too. Default: true.
   */
  readonly enabled?: boolean;
  /** The mutating webhook that gives pods their proxies. */
  readonly proxyInjector?: WebhookArgs;
  /** The webhook that validates ServiceProfiles. */
  readonly spValidator?: WebhookArgs;
  /** The webhook that validates policy objects, from Linkerd 2.11. */
  readonly policyValidator?: WebhookArgs;
}
