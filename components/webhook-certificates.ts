import * as pulumi from "@pulumi/pulumi";
import { commonNameOf, WEBHOOK_INTERMEDIATE } from "../core/pki/cert-manager";
import { contextOf } from "../core/linkerd/chart-values";
import { lifetimeOf } from "../core/pki/lifetimes";
import { toBase64 } from "../core/kubernetes/manifest";
import { FORCE, isManagedByPulumi } from "../core/kubernetes/ownership";
import { webhookCertificatesSchema } from "../core/args/schemas";
import { servingProblems } from "../core/pki/supplied";
import {
  configurationRef,
  dnsName,
  entryName,
  labelsOf,
  secretOf,
  type Webhook,
  webhooksOf,
} from "../core/linkerd/webhooks";
import type { AuthoritySetArgs, IssuingArgs, ServingCertificatesArgs } from "./args";
import { CertificateAuthorities } from "./certificate-authorities";
import { CertificateSecrets } from "./certificates/secrets";
import { checkedArgs } from "./scope/inputs";
import { annotated, patchObject, requirePatches } from "./targets/cluster/register";
import { expiryOf, rootExpiries, rootSetOf } from "./roots/root-set";
import { guardWebhookAuthorities, inheritedCertificates } from "./roots/guard";
import { Scope } from "./scope/scope";

export interface WebhookCertificatesArgs extends IssuingArgs {
  /** The roots that the API server trusts for the webhooks. Default: one generated root, apart from the trust anchors. */
  readonly webhookAuthorities?: AuthoritySetArgs;
  readonly webhookCertificates?: ServingCertificatesArgs;
}

/** A serving certificate and Secret for each webhook, under a CA of their own. */
export class WebhookCertificates extends pulumi.ComponentResource {
  /** For `AdmissionWebhooks`. Renewing a serving certificate leaves it alone. */
  readonly caBundlePem: pulumi.Output<string>;
  /** When each certificate ends, in RFC 3339. */
  readonly expiries: pulumi.Output<Record<string, string>>;
  /** Where the rotation of the webhook CAs stands. */
  readonly nextStep: pulumi.Output<string>;

  constructor(name: string, args: WebhookCertificatesArgs = {}, opts: pulumi.ComponentResourceOptions = {}) {
    const subject = `WebhookCertificates "${name}"`;
    super("linkerd:index:WebhookCertificates", name, checkedArgs(subject, webhookCertificatesSchema, args), opts);
    const scope = Scope.enter(this, subject, name, opts);
    requirePatches(scope);
    const { namespace, version } = contextOf(args);
    const webhooks = webhooksOf(version);

    const commonName = commonNameOf(`webhooks.${namespace}`);
    const authorities = rootSetOf(
      new CertificateAuthorities(`${name}-authorities`, { ...args.webhookAuthorities, commonName }, { parent: this }),
    );
    const settings = { ...args, namespace, version, webhooks };
    const { annotations, nextStep } = guardWebhookAuthorities(scope, authorities, settings);
    const inherited = scope.passed.then(async () =>
      (await inheritedCertificates(await scope.cluster(), settings)).map(({ pem }) => pem),
    );
    this.caBundlePem = pulumi.all([authorities.bundlePem, inherited]).apply((pems) => pems.flat().join("\n"));

    const secrets = new CertificateSecrets(
      { scope, parent: this, signer: authorities.signer },
      {
        name,
        path: "webhookCertificates",
        namespace,
        annotations,
        lifetime: lifetimeOf(args.webhookCertificates),
        adopt: args.adopt,
        intermediate: args.certManager?.enabled ? WEBHOOK_INTERMEDIATE : undefined,
        after: args.adopt ? handOver(scope, this, name, webhooks) : undefined,
      },
    );
    const expiries = rootExpiries("webhookAuthorities", authorities);
    for (const webhook of webhooks) {
      const host = dnsName(webhook, namespace);
      const certPem = secrets.add({
        name: `${name}-${webhook.shortName}`,
        path: `webhookCertificates.${webhook.id}`,
        secret: secretOf(webhook, version),
        labels: labelsOf(webhook, version, namespace),
        spec: { dnsName: host, isCa: false },
        supplied: args.webhookCertificates?.[webhook.id],
        judge: (file, signer) => servingProblems(file, host, signer),
      });
      if (certPem) expiries[`webhookCertificates.${webhook.id}`] = expiryOf(certPem);
    }

    this.expiries = pulumi.output(expiries);
    this.nextStep = pulumi
      .all([nextStep, inherited])
      .apply(([step, old]) => (old.length > 0 ? `${step} ${DROP_INHERITED}` : step));
    scope.leave(this);
    this.registerOutputs({ caBundlePem: this.caBundlePem, expiries: this.expiries, nextStep: this.nextStep });
  }
}

const DROP_INHERITED = "The adopted install's own certificates are still trusted: remove adopt to drop them.";
const HANDOVER_ANNOTATION = "linkerd.meshwright.io/handover";

/** Puts the new bundle into adopted configurations before their Secrets change. Ours come too late, after the chart. */
async function handOver(
  scope: Scope,
  parent: WebhookCertificates,
  name: string,
  webhooks: readonly Webhook[],
): Promise<pulumi.Resource[]> {
  await scope.passed;
  const cluster = await scope.cluster();
  const patches = webhooks.map(async (webhook) => {
    const ref = configurationRef(webhook);
    const live = await cluster?.get(ref);
    if (!live || (isManagedByPulumi(live) && !live.metadata.annotations?.[HANDOVER_ANNOTATION])) return [];
    const entry = { name: entryName(webhook), clientConfig: { caBundle: parent.caBundlePem.apply(toBase64) } };
    const fields = annotated({ ...ref, webhooks: [entry] }, { ...FORCE, [HANDOVER_ANNOTATION]: "true" });
    // Retained, because deleting a patch whose target has gone brings the target back.
    return patchObject(scope, `${name}-${webhook.shortName}-handover`, fields, { parent, retainOnDelete: true });
  });
  return (await Promise.all(patches)).flat();
}
