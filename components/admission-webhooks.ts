import * as pulumi from "@pulumi/pulumi";
import { differsOnlyByEnforcer } from "../core/kubernetes/aks";
import { contextOf } from "../core/linkerd/chart-values";
import { toBase64 } from "../core/kubernetes/manifest";
import { admissionWebhooksSchema } from "../core/args/schemas";
import {
  type WebhookArgs,
  type WebhookConfiguration,
  webhookConfiguration,
  webhooksOf,
} from "../core/linkerd/webhooks";
import type { LinkerdArgs } from "./args";
import { claim, whenLive } from "./targets/cluster/adoption";
import { checkedArgs, checkedBundle } from "./scope/inputs";
import { ownObject } from "./targets/cluster/register";
import { Scope } from "./scope/scope";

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
    const subject = `AdmissionWebhooks "${name}"`;
    super("linkerd:index:AdmissionWebhooks", name, checkedArgs(subject, admissionWebhooksSchema, args ?? {}), opts);
    const scope = Scope.enter(this, subject, name, opts);
    const context = contextOf(args);
    const caBundle = checkedBundle(subject, "caBundlePem", args.caBundlePem).apply(toBase64);

    const webhooks = webhooksOf(context.version);
    for (const webhook of webhooks) {
      const configuration = webhookConfiguration(webhook, context, args[webhook.id]);
      // Only the bundle is an Output, so that a preview shows the selectors and rules while it is unknown.
      const entries = configuration.webhooks.map((entry) => ({
        ...entry,
        clientConfig: { ...entry.clientConfig, caBundle },
      }));
      ownObject(
        scope,
        `${name}-${webhook.shortName}`,
        { ...configuration, webhooks: entries },
        {
          parent: this,
          dependsOn: opts.dependsOn,
          transforms: [...claim(scope, configuration, args.adopt), toleratingEnforcer(scope, configuration)],
        },
      );
    }

    this.configurationNames = pulumi.all(webhooks.map(({ configuration }) => scope.after(configuration)));
    scope.leave(this);
    const { namespace, highAvailability, version } = context;
    this.registerOutputs({
      configurationNames: this.configurationNames,
      namespace,
      highAvailability,
      linkerdVersion: version.text,
    });
  }
}

/** AKS adds terms to the selector. They are no drift to repair, though any other difference still is. */
function toleratingEnforcer(scope: Scope, wanted: WebhookConfiguration): pulumi.ResourceTransform {
  return whenLive(scope, wanted, (live, { ignoreChanges = [] }) => {
    const [theirs, ours] = [live as Partial<WebhookConfiguration>, wanted].map(
      ({ webhooks }) => webhooks?.[0]?.namespaceSelector,
    );
    if (!differsOnlyByEnforcer(theirs, ours)) return undefined;
    return { opts: { ignoreChanges: [...ignoreChanges, "webhooks[0].namespaceSelector"] } };
  });
}
