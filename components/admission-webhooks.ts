import * as pulumi from "@pulumi/pulumi";
import { differsOnlyByEnforcer } from "../core/kubernetes/aks";
import { toBase64 } from "../core/kubernetes/manifest";
import {
  type WebhookArgs,
  type WebhookConfiguration,
  webhookConfiguration,
  webhooksOf,
} from "../core/linkerd/webhooks";
import type { LinkerdArgs } from "./args";
import { requireBackend } from "./guards/backend";
import { parseArgs } from "./scope/args";
import { checkedBundle } from "./scope/inputs";
import { Scope } from "./scope/scope";
import type { Adjust } from "./targets/target";

export interface AdmissionWebhooksArgs extends LinkerdArgs {
  /** The roots of the webhooks' serving certificates, as PEM text and not as base64. */
  readonly caBundlePem: pulumi.Input<string>;
  /** Makes `Fail` the default failure policy. Default: false, which makes it `Ignore`. */
  readonly highAvailability?: boolean;
  readonly proxyInjector?: WebhookArgs;
  readonly spValidator?: WebhookArgs;
  /** From Linkerd 2.11. */
  readonly policyValidator?: WebhookArgs;
}

/**
 * Linkerd's mutating and validating webhook configurations. Name the exemptions, Secrets and control plane in
 * `dependsOn`, so that a fail-closed webhook comes after them and goes before them. `Mesh` does that.
 */
export class AdmissionWebhooks extends pulumi.ComponentResource {
  /** The names of the configurations. */
  readonly configurationNames: pulumi.Output<string[]>;

  constructor(name: string, args: AdmissionWebhooksArgs, opts: pulumi.ComponentResourceOptions = {}) {
    const { subject, inputs, settings } = parseArgs("AdmissionWebhooks", name, args);
    super("linkerd:index:AdmissionWebhooks", name, inputs, opts);
    const scope = Scope.enter(this, subject, name, opts);
    const { namespace, highAvailability, linkerdVersion, adopt } = settings;
    const caBundle = checkedBundle(subject, "caBundlePem", args.caBundlePem).apply(toBase64);

    if (scope.owner === this) requireBackend(scope, settings, false);

    const webhooks = webhooksOf(settings.version);
    for (const webhook of webhooks) {
      const configuration = webhookConfiguration(webhook, settings, settings.webhooks[webhook.id]);
      // Only the bundle is an Output, so that a preview shows the selectors and rules while it is unknown.
      const entries = configuration.webhooks.map((entry) => ({
        ...entry,
        clientConfig: { ...entry.clientConfig, caBundle },
      }));
      const at = { name: `${name}-${webhook.shortName}`, parent: this, dependsOn: opts.dependsOn, adopt };
      scope.target.own({ ...configuration, webhooks: entries }, at, toleratingEnforcer(configuration));
    }

    this.configurationNames = pulumi.all(webhooks.map(({ configuration }) => scope.after(configuration)));
    scope.leave(this);
    this.registerOutputs({ configurationNames: this.configurationNames, namespace, highAvailability, linkerdVersion });
  }
}

/** AKS adds terms to the selector. They are no drift to repair, though any other difference still is. */
function toleratingEnforcer(wanted: WebhookConfiguration): Adjust {
  return (live) => {
    const [theirs, ours] = [live as Partial<WebhookConfiguration>, wanted].map(
      ({ webhooks }) => webhooks?.[0]?.namespaceSelector,
    );
    return differsOnlyByEnforcer(theirs, ours)
      ? { opts: { ignoreChanges: ["webhooks[0].namespaceSelector"] } }
      : undefined;
  };
}
