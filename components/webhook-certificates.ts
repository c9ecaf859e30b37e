import * as pulumi from "@pulumi/pulumi";
import { inheritedCertificates } from "../cluster/rotation";
import { toBase64 } from "../core/kubernetes/manifest";
import { isManagedByPulumi } from "../core/kubernetes/ownership";
import type { Webhook } from "../core/linkerd/catalogue";
import { configurationRef, dnsName, entryName, labelsOf, secretOf, webhooksOf } from "../core/linkerd/webhooks";
import { commonNameOf } from "../core/pki/cert-manager";
import { servingProblems } from "../core/pki/supplied";
import type { AuthoritySetArgs, IssuingArgs, ServingCertificatesArgs } from "./args";
import { CertificateAuthorities } from "./certificate-authorities";
import { fillSecrets } from "./certificates/secrets";
import type { Need } from "./certificates/source";
import { guardRotation } from "./roots/guard";
import { rootExpiries, rootSetOf } from "./roots/root-set";
import { handDown, parseArgs } from "./scope/args";
import { Scope } from "./scope/scope";
import { annotated } from "./targets/objects";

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
    const { subject, inputs, settings } = parseArgs("WebhookCertificates", name, args);
    super("linkerd:index:WebhookCertificates", name, inputs, opts);
    const scope = Scope.enter(this, subject, name, opts);
    const { namespace, version, adopt } = settings;
    const webhooks = webhooksOf(version);

    const roots = handDown({ ...settings.webhookAuthorities, commonName: commonNameOf(`webhooks.${namespace}`) });
    const authorities = rootSetOf(new CertificateAuthorities(`${name}-authorities`, roots, { parent: this }));
    const { annotations, nextStep } = guardRotation(scope, "webhookAuthorities", authorities, settings);
    const inherited = scope.passed.then(async () =>
      (await inheritedCertificates(await scope.target.cluster(), settings)).map(({ pem }) => pem),
    );
    this.caBundlePem = pulumi.all([authorities.bundlePem, inherited]).apply((pems) => pems.flat().join("\n"));

    const needs = webhooks.map((webhook): Need => ({
      name: `${name}-${webhook.shortName}`,
      path: `webhookCertificates.${webhook.id}`,
      given: settings.webhookCertificates[webhook.id],
      secret: secretOf(webhook, version),
      labels: labelsOf(webhook, version, namespace),
      spec: { dnsName: dnsName(webhook, namespace), isCa: false },
      judge: (file, signer) => servingProblems(file, dnsName(webhook, namespace), signer),
    }));
    const after = adopt ? handOver(scope, this, name, webhooks) : undefined;
    const issuing = {
      scope,
      at: { name, parent: this, adopt },
      settings,
      signer: authorities.signer,
      annotations,
      after,
    };
    const issued = fillSecrets({ ...issuing, path: "webhookCertificates" }, needs);

    this.expiries = pulumi.output({ ...rootExpiries("webhookAuthorities", authorities), ...issued });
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
  const cluster = await scope.target.cluster();
  const patches = webhooks.map(async (webhook) => {
    const ref = configurationRef(webhook);
    const live = await cluster?.get(ref);
    if (!live || (isManagedByPulumi(live) && !live.metadata.annotations?.[HANDOVER_ANNOTATION])) return [];
    const entry = { name: entryName(webhook), clientConfig: { caBundle: parent.caBundlePem.apply(toBase64) } };
    const fields = annotated({ ...ref, webhooks: [entry] }, { [HANDOVER_ANNOTATION]: "true" });
    // Retained, because deleting a patch whose target has gone brings the target back.
    const retained = { force: true, retainOnDelete: true };
    return scope.target.patch(fields, { name: `${name}-${webhook.shortName}-handover`, parent, ...retained });
  });
  return (await Promise.all(patches)).flat();
}
