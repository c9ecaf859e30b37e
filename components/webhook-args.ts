/** The webhooks' args. Other languages know these types by their names, which are those of `core`'s plain ones. */
import type * as pulumi from "@pulumi/pulumi";
import type { FailurePolicy } from "../core/linkerd/webhooks";

/** One term of a Kubernetes label selector. */
export interface SelectorRequirement {
  key: pulumi.Input<string>;
  /** `In`, `NotIn`, `Exists` or `DoesNotExist`. */
  operator: pulumi.Input<string>;
  values?: pulumi.Input<pulumi.Input<string>[]>;
}

/** A Kubernetes label selector. All of its terms must hold; an empty one selects everything. */
export interface LabelSelector {
  matchLabels?: pulumi.Input<Record<string, pulumi.Input<string>>>;
  matchExpressions?: pulumi.Input<pulumi.Input<SelectorRequirement>[]>;
}

/** The requests that a webhook sees. */
export interface AdmissionRule {
  operations: pulumi.Input<pulumi.Input<string>[]>;
  apiGroups: pulumi.Input<pulumi.Input<string>[]>;
  apiVersions: pulumi.Input<pulumi.Input<string>[]>;
  resources: pulumi.Input<pulumi.Input<string>[]>;
  scope?: pulumi.Input<string>;
}

/** Settings for one webhook. */
export interface WebhookArgs {
  /** Default: `Fail` under `highAvailability`, else `Ignore`. */
  readonly failurePolicy?: pulumi.Input<FailurePolicy>;
  /** From 1 to 30. Default: 10. */
  readonly timeoutSeconds?: pulumi.Input<number>;
  /** Narrows the namespaces that the webhook sees. It adds to Linkerd's exclusions and cannot remove them. */
  readonly namespaceSelector?: pulumi.Input<LabelSelector>;
  /** Narrows the objects that the webhook sees. It adds to Linkerd's exclusions and cannot remove them. */
  readonly objectSelector?: pulumi.Input<LabelSelector>;
  /** Replaces the rules of `linkerdVersion`. Only for a chart newer than this package: the refusal prints them. */
  readonly rules?: pulumi.Input<pulumi.Input<AdmissionRule>[]>;
}

/** Settings for the webhook configurations. */
export interface WebhooksArgs {
  /** False leaves the configurations to a chart that is installed elsewhere, through `helmValues`. Default: true. */
  readonly enabled?: boolean;
  readonly proxyInjector?: WebhookArgs;
  readonly spValidator?: WebhookArgs;
  readonly policyValidator?: WebhookArgs;
}
