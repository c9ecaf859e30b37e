/** A Linkerd that another tool installed, or a stack whose state is lost, as the cluster shows it. */
import type { Manifest } from "../kubernetes/manifest";
import type { Webhook } from "../linkerd/catalogue";
import type { ExtensionId } from "../linkerd/extensions";
import type { Values } from "../linkerd/values/tree";
import type { WebhookEntry } from "../linkerd/webhooks";
import type { Certificate } from "../pki/x509";

/** What an installer has recorded of one chart. */
export interface InstallRecord {
  /** The values that it was given. */
  readonly given: Values;
  /** The chart's own values and its name and version, which only Helm records. */
  readonly defaults?: Values;
  readonly chart?: { readonly name: string; readonly version: string };
}

export interface RunningChart {
  readonly namespace: string;
  /** One of its objects, which shows who made it. */
  readonly sign: Manifest;
  readonly record?: InstallRecord;
  /** Its Deployments and DaemonSets. */
  readonly workloads: readonly Manifest[];
  /** Flux's or Argo CD's objects that still apply it. */
  readonly reconcilers: readonly Manifest[];
}

/** A certificate in a Secret, and cert-manager's Certificate if one fills that. */
export interface RunningCertificate {
  readonly chain: readonly Certificate[];
  readonly order?: Manifest;
}

export interface RunningWebhook {
  readonly webhook: Webhook;
  readonly configuration: Manifest;
  readonly entry: WebhookEntry;
}

export interface Running {
  /** Its `sign` is `linkerd-config`. */
  readonly controlPlane?: RunningChart;
  readonly extensions: Partial<Record<ExtensionId, RunningChart>>;
  readonly webhooks: readonly RunningWebhook[];
  readonly issuer: RunningCertificate;
  readonly serving: readonly RunningCertificate[];
}
