/** One schema for each component: its fields from `settings.ts`, and the rules that span them. */
import { chartSourceProblems } from "../linkerd/chart-source";
import { chartValueProblems, chartWebhookProblems } from "../linkerd/chart-values";
import { type Problem, under, when } from "../problems";
import * as settings from "./fields";
import { type MeshSettings, meshFields, withRules } from "./fields";
import { DEFAULT_VERSION, parseVersion } from "../linkerd/version";
import { WEBHOOKS, webhooksOf, type WebhookId } from "../linkerd/webhooks";
import { z } from "../zod";

function signerProblems(path: string, set: MeshSettings["trustAnchors"], issues: string | undefined): Problem[] {
  const { authorities, signer } = settings.withDefaultRoot(set);
  const root = authorities[signer];
  return when(
    issues && root?.certPem && !root.privateKeyPem,
    `${path}.authorities.${signer}.privateKeyPem`,
    `is required, since this root is the signer: give its key, or supply ${issues}`,
  );
}

function suppliedProblems(
  path: string,
  supplied: unknown,
  set: MeshSettings["trustAnchors"],
  managed: unknown,
): Problem[] {
  const { authorities, signer } = settings.withDefaultRoot(set);
  if (!supplied) return [];
  return [
    ...when(managed, path, "is supplied, but certManager would replace it: remove one of the two"),
    ...when(
      authorities[signer] && !authorities[signer].certPem,
      path,
      `is supplied, but the signer "${signer}" is a generated root: give the certPem of the root that signed it`,
    ),
  ];
}

function identityProblems({ trustAnchors, issuer, certManager }: MeshSettings): Problem[] {
  return [
    ...signerProblems("trustAnchors", trustAnchors, issuer?.certPem ? undefined : "issuer.certPem and its key"),
    ...suppliedProblems("issuer", issuer?.certPem, trustAnchors, certManager?.enabled),
  ];
}

/** Settings for a webhook that this version of Linkerd does not have. */
function absentWebhookProblems(text = DEFAULT_VERSION, given: Partial<Record<WebhookId, unknown>> = {}): Problem[] {
  const version = parseVersion(text);
  const absent = WEBHOOKS.filter((webhook) => version && !webhooksOf(version).includes(webhook));
  return absent.flatMap(({ id }) => when(given[id], id, `Linkerd ${text} has no such webhook: remove it`));
}

function servingProblems(given: MeshSettings): Problem[] {
  const { linkerdVersion = DEFAULT_VERSION, webhookAuthorities, webhookCertificates = {}, certManager } = given;
  const version = parseVersion(linkerdVersion);
  const webhooks = version ? webhooksOf(version) : WEBHOOKS;
  const generated = webhooks.filter(({ id }) => !webhookCertificates[id]).map(({ id }) => `webhookCertificates.${id}`);
  return [
    ...signerProblems("webhookAuthorities", webhookAuthorities, generated.join(", ")),
    ...under("webhookCertificates", absentWebhookProblems(linkerdVersion, webhookCertificates)),
    ...webhooks.flatMap(({ id }) =>
      suppliedProblems(`webhookCertificates.${id}`, webhookCertificates[id], webhookAuthorities, certManager?.enabled),
    ),
    ...when(
      certManager?.enabled && version?.minor === 8,
      "certManager",
      "Linkerd 2.8 cannot read the webhook Secrets that cert-manager writes: use 2.9 or later",
    ),
  ];
}

/** `path` is where the chart's settings stand in the args. */
function chartProblems(given: MeshSettings, path: string): Problem[] {
  const version = parseVersion(given.linkerdVersion ?? DEFAULT_VERSION);
  if (!version) return [];
  const { enabled = true, ...chart } = given.controlPlane ?? {};
  return [...under(path, chartValueProblems(given)), ...(enabled ? chartSourceProblems(version, chart, path) : [])];
}

export function meshProblems(given: MeshSettings): Problem[] {
  const chartOwnsWebhooks = given.webhooks?.enabled === false;
  return [
    ...identityProblems(given),
    ...servingProblems(given),
    ...under("webhooks", absentWebhookProblems(given.linkerdVersion, given.webhooks)),
    ...chartProblems(given, "controlPlane"),
    ...(chartOwnsWebhooks ? chartWebhookProblems(given) : []),
    ...when(
      chartOwnsWebhooks && given.controlPlane?.enabled !== false,
      "webhooks.enabled",
      "false is for a chart that is installed elsewhere: also set controlPlane.enabled to false, or remove it",
    ),
  ];
}

const common = { namespace: true, linkerdVersion: true, adopt: true } as const;
const issuing = { ...common, certManager: true, propagationSeconds: true } as const;

export const meshSchema = withRules(meshFields, meshProblems);

export const certificateAuthoritiesSchema = withRules(
  z.strictObject({ ...settings.authoritySetFields, commonName: z.string().min(1).max(64).optional() }),
  settings.authoritySetProblems,
);

export const identityIssuerSchema = withRules(
  meshFields.pick({ ...issuing, trustDomain: true, trustAnchors: true, issuer: true }),
  identityProblems,
);

export const webhookCertificatesSchema = withRules(
  meshFields.pick({ ...issuing, webhookAuthorities: true, webhookCertificates: true }),
  servingProblems,
);

export const admissionWebhooksSchema = withRules(
  meshFields
    .pick({ ...common, highAvailability: true })
    .extend({ ...settings.webhookFields, caBundlePem: settings.certificatesPem }),
  (given) => absentWebhookProblems(given.linkerdVersion, given),
);

export const namespaceExemptionSchema = z.strictObject({
  namespace: settings.dnsLabel.optional(),
  ...settings.exemptionFields,
});

export const controlPlaneSchema = withRules(
  meshFields.pick({ ...common, trustDomain: true, highAvailability: true, webhooks: true }).extend({
    ...settings.chartFields,
    trustAnchorsPem: settings.certificatesPem,
    webhookCaBundlePem: settings.certificatesPem,
  }),
  (given) => chartProblems({ ...given, controlPlane: given }, ""),
);
