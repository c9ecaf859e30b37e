/** One schema for each component: its fields from `fields.ts`, and the rules that span them. */
import { z } from "zod";
import { type WebhookId, WEBHOOKS } from "../linkerd/catalogue";
import { chartSourceProblems } from "../linkerd/chart-source";
import { chartValueProblems, chartWebhookProblems, type Values } from "../linkerd/chart-values";
import { EXTENSION_IDS, type ExtensionId, extensionProblems, type ExtensionSettings } from "../linkerd/extensions";
import { DEFAULT_NAMESPACE, DEFAULT_TRUST_DOMAIN, KUBE_SYSTEM, rootName } from "../linkerd/names";
import { serversOf } from "../linkerd/servers";
import type { LinkerdVersion } from "../linkerd/version";
import { webhooksOf } from "../linkerd/webhooks";
import { lifetimeProblems } from "../pki/lifetimes";
import { type Problem, under, when } from "../problems";
import {
  type Given,
  type GivenRoots,
  type RootSettings,
  type Settings,
  withDefaultRoot,
  withDefaults,
} from "./defaults";
import * as fields from "./fields";
import { meshFields, withRules } from "./fields";
import { naming } from "./stand-ins";

/** `issued` names the certificates that are not supplied, and `ref` the arg for an issuer of the user's. */
function signerProblems(
  path: string,
  { authorities, signer }: RootSettings,
  issued: string | undefined,
  { certManager }: Settings,
  ref: "issuerRef" | "webhookIssuerRef",
): Problem[] {
  const root = authorities[signer];
  if (!root) return [];
  if (certManager[ref]) {
    const fix = `Add its root to ${path}.authorities as a certPem, and make that the signer.`;
    return when(
      !root.certPem,
      `certManager.${ref}`,
      `cannot sign under "${signer}", which is a generated root. ${fix}`,
    );
  }
  const instead = certManager.enabled ? "" : `, or supply ${issued}`;
  return when(
    issued && root.certPem && !root.privateKeyPem,
    `${path}.authorities.${signer}.privateKeyPem`,
    `is required, since this root is the signer: give its key${instead}, or name the issuer that holds it in certManager.${ref}`,
  );
}

function suppliedProblems(path: string, supplied: unknown, roots: RootSettings, managed: boolean): Problem[] {
  const { authorities, signer } = roots;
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

function retirementProblems(path: "trustAnchors" | "webhookAuthorities", settings: Settings): Problem[] {
  const message = "needs rotation.automatic: set that, or remove retire and take the root out of authorities yourself";
  return Object.entries(settings[path].authorities).flatMap(([name, { retire }]) =>
    when(retire && !settings.rotation.automatic, `${path}.authorities.${name}.retire`, message),
  );
}

function identityProblems(settings: Settings): Problem[] {
  const { trustAnchors, issuer, certManager } = settings;
  const issued =
    issuer.certPem || issuer.fromCluster
      ? undefined
      : "issuer.certPem and its key, or set issuer.fromCluster to keep the running one";
  return [
    ...signerProblems("trustAnchors", trustAnchors, issued, settings, "issuerRef"),
    ...when(
      issuer.fromCluster && certManager.enabled,
      "issuer.fromCluster",
      "keeps an issuer that certManager would replace: remove one of the two",
    ),
    ...retirementProblems("trustAnchors", settings),
    ...suppliedProblems("issuer", issuer.certPem, trustAnchors, certManager.enabled),
  ];
}

/** Settings for a webhook that this version of Linkerd does not have. */
function absentWebhookProblems(version: LinkerdVersion, given: Partial<Record<WebhookId, unknown>>): Problem[] {
  const absent = WEBHOOKS.filter((webhook) => !webhooksOf(version).includes(webhook));
  return absent.flatMap(({ id }) => when(given[id], id, `Linkerd ${version.text} has no such webhook: remove it`));
}

function servingProblems(settings: Settings): Problem[] {
  const { version, webhookAuthorities, webhookCertificates, certManager } = settings;
  const servers = serversOf(settings);
  const generated = servers.filter(({ given }) => !given).map(({ path }) => path);
  return [
    ...signerProblems("webhookAuthorities", webhookAuthorities, generated.join(", "), settings, "webhookIssuerRef"),
    ...retirementProblems("webhookAuthorities", settings),
    ...under("webhookCertificates", absentWebhookProblems(version, webhookCertificates)),
    ...servers.flatMap(({ path, given }) => suppliedProblems(path, given, webhookAuthorities, certManager.enabled)),
    ...when(
      certManager.enabled && version.minor === 8,
      "certManager",
      "Linkerd 2.8 cannot read the webhook Secrets that cert-manager writes: use 2.9 or later",
    ),
  ];
}

/** `path` is where the chart's settings stand in the args. */
function chartProblems(settings: Settings, path: string): Problem[] {
  const { version, controlPlane } = settings;
  return [
    ...under(path, chartValueProblems(settings)),
    ...(controlPlane.enabled ? chartSourceProblems(version, controlPlane, path) : []),
  ];
}

function extensionsProblems(settings: Settings): Problem[] {
  return EXTENSION_IDS.filter((id) => settings.extensions[id].enabled).flatMap((id) => [
    ...extensionProblems(id, settings),
    ...chartSourceProblems(settings.version, settings.extensions[id], settings.alone ? "" : `extensions.${id}`),
  ]);
}

export function meshProblems(args: object): Problem[] {
  const settings = withDefaults(args as Given);
  const { version, webhooks, controlPlane } = settings;
  return [
    ...identityProblems(settings),
    ...servingProblems(settings),
    ...under("webhooks", absentWebhookProblems(version, webhooks)),
    ...chartProblems(settings, "controlPlane"),
    ...extensionsProblems(settings),
    ...(webhooks.enabled ? [] : chartWebhookProblems(settings)),
    ...when(
      !webhooks.enabled && controlPlane.enabled,
      "webhooks.enabled",
      "false is for a chart that is installed elsewhere: also set controlPlane.enabled to false, or remove it",
    ),
  ];
}

/** How a component reads its args. `settingsOf` gets only those that the schema has passed. */
type Grammar<Parsed> = {
  readonly schema: z.ZodObject;
  settingsOf(args: never): Parsed;
  /** The reverse, for a part whose args do not stand among the settings under their own names. */
  argsOf?(settings: Settings): object;
};

/** For a component whose args are `Mesh`'s, once `arrange` has moved them to where `Mesh` has them. */
function partOfMesh<S extends z.ZodObject>(
  shape: S,
  rules: (settings: Settings) => Problem[],
  arrange = (args: z.infer<S>): Given => args,
  argsOf?: (settings: Settings) => object,
): Grammar<Settings> {
  const settingsOf = (args: z.infer<S>): Settings => withDefaults(arrange(args));
  return { schema: withRules(shape, (args) => rules(settingsOf(args))), settingsOf, argsOf };
}

/** For an extension's component, where `namespace` and the chart's settings are the extension's. */
function extensionAlone(
  id: ExtensionId,
  shape: z.ZodObject,
  rules: (settings: Settings) => Problem[] = () => [],
): Grammar<Settings> {
  type Args = Given & Partial<ExtensionSettings> & { linkerdNamespace?: string; controlPlaneValues?: Values };
  const arrange = (args: Args): Given => {
    const {
      namespace,
      createNamespace,
      values,
      charts,
      chartName,
      chartVersion,
      tap,
      tapInjector,
      linkerdNamespace,
      controlPlaneValues,
      ...mesh
    } = args;
    const extensions = {
      [id]: { namespace, createNamespace, values, charts, chartName, chartVersion, tap, tapInjector },
    };
    return {
      ...mesh,
      alone: id,
      namespace: linkerdNamespace,
      extensions,
      controlPlane: { enabled: false, values: controlPlaneValues },
    };
  };
  return {
    ...partOfMesh(shape, (settings) => [...extensionsProblems(settings), ...rules(settings)], arrange),
    argsOf: (settings) => ({ ...settings, ...settings.extensions[id], linkerdNamespace: settings.namespace }),
  };
}

const loneExtension = z.strictObject({
  ...fields.extensionFields,
  ...meshFields.pick({ namespace: true, linkerdVersion: true, images: true, adopt: true, deletionProtection: true })
    .shape,
  linkerdNamespace: fields.ownNamespace.optional(),
  controlPlaneValues: fields.chartFields.values,
});
const meshedExtension = loneExtension.extend(meshFields.pick({ trustDomain: true, highAvailability: true }).shape);

const common = { namespace: true, linkerdVersion: true, adopt: true } as const;
const issuing = {
  ...common,
  deletionProtection: true,
  certManager: true,
  propagationSeconds: true,
  rotation: true,
} as const;

export const GRAMMARS = {
  Mesh: { schema: withRules(meshFields, meshProblems), settingsOf: withDefaults<unknown> },
  CertificateAuthorities: {
    schema: withRules(
      z.strictObject({
        ...fields.authoritySetFields,
        deletionProtection: meshFields.shape.deletionProtection,
        commonName: naming(z.string().min(1).max(64)).optional(),
      }),
      fields.authoritySetProblems,
    ),
    settingsOf: ({ commonName, ...roots }: GivenRoots & { commonName?: string }) => ({
      ...withDefaultRoot(roots),
      commonName: commonName ?? rootName(DEFAULT_NAMESPACE, DEFAULT_TRUST_DOMAIN),
    }),
  },
  IdentityIssuer: partOfMesh(
    meshFields.pick({ ...issuing, trustDomain: true, trustAnchors: true, issuer: true }),
    identityProblems,
  ),
  IssuerRequest: partOfMesh(
    meshFields.pick({ namespace: true, trustDomain: true, deletionProtection: true }).extend(fields.lifetime),
    ({ issuer }) => lifetimeProblems(issuer, "issuer"),
    ({ namespace, trustDomain, ...issuer }) => ({ namespace, trustDomain, issuer }),
  ),
  WebhookCertificates: partOfMesh(
    meshFields.pick({ ...issuing, webhookAuthorities: true, webhookCertificates: true }),
    servingProblems,
  ),
  AdmissionWebhooks: partOfMesh(
    meshFields
      .pick({ ...common, highAvailability: true })
      .extend({ ...fields.webhookFields, caBundlePem: fields.certificatesPem }),
    ({ version, webhooks }) => absentWebhookProblems(version, webhooks),
    (args) => ({ ...args, webhooks: args }),
    (settings) => ({ ...settings, ...settings.webhooks }),
  ),
  NamespaceExemption: {
    schema: z.strictObject({ namespace: naming(fields.dnsLabel).optional(), ...fields.exemptionFields }),
    settingsOf: ({ namespace = KUBE_SYSTEM, ...held }: Settings["exemption"] & { namespace?: string }) => ({
      namespace,
      ...held,
    }),
  },
  ControlPlane: partOfMesh(
    meshFields
      .pick({
        ...common,
        deletionProtection: true,
        trustDomain: true,
        highAvailability: true,
        webhooks: true,
        images: true,
      })
      .extend({
        ...fields.chartFields,
        trustAnchorsPem: fields.certificatesPem,
        webhookCaBundlePem: fields.certificatesPem,
      }),
    (settings) => chartProblems(settings, ""),
    (args) => ({ ...args, controlPlane: args }),
    (settings) => ({ ...settings, ...settings.controlPlane }),
  ),
  Cni: extensionAlone("cni", loneExtension),
  Multicluster: extensionAlone("multicluster", meshedExtension),
  Viz: extensionAlone(
    "viz",
    meshedExtension.extend({
      ...fields.vizCertificateFields,
      ...meshFields.pick({ webhookAuthorities: true, certManager: true, propagationSeconds: true, rotation: true })
        .shape,
      webhookCertificates: withRules(fields.group(fields.lifetime), (given) =>
        lifetimeProblems(given, "serving"),
      ).optional(),
    }),
    servingProblems,
  ),
} satisfies Record<string, Grammar<object>>;
