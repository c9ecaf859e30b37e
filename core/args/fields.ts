/** The rules for every component's args, and so for a stack's config. */
import { z } from "zod";
import { isRecord } from "../kubernetes/manifest";
import { type WebhookId, WEBHOOKS } from "../linkerd/catalogue";
import { parseVersion, VERSION_ADVICE } from "../linkerd/version";
import { FailurePolicy } from "../linkerd/webhooks";
import { CERT_MANAGER_GROUP } from "../pki/cert-manager";
import { lifetimeProblems } from "../pki/lifetimes";
import { readPrivateKey, tryPem } from "../pki/pem";
import { readCertificates } from "../pki/x509";
import { type Problem, quote, type RuleProblem, when } from "../problems";
import { DEFAULT_ROOT, type GivenRoots } from "./defaults";
import { type Facts, plain, whole, withFacts } from "./facts";
import { naming, PLACEHOLDER } from "./stand-ins";
import { closest, isDeferred } from "./validate";

/** Rules across fields. They run whenever the fields' types are right, so that one run lists as much as it can. */
export function withRules<T extends z.ZodType>(schema: T, rules: (value: z.infer<T>) => RuleProblem[]): T {
  return schema.superRefine((value, issues) => {
    for (const { path, message, ...params } of rules(value)) {
      issues.addIssue({ code: "custom", path: path.split(".").filter(Boolean), message, params, continue: true });
    }
  });
}

const DNS_LABEL = "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?";
const DNS_NAME = `${DNS_LABEL}(\\.${DNS_LABEL})*`;
const PREFIX_PART = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const LABEL_NAME = "[A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?";
const pattern = (source: string, advice: string): z.ZodString => z.string().regex(RegExp(`^${source}$`), advice);

export const dnsLabel = pattern(DNS_LABEL, "use up to 63 lower-case letters, digits and inner hyphens");
export const flag = z.boolean().optional();
export const plainFlag = plain(flag);
/** A group of settings that holds a plain arg or a PEM, and so is plain itself. */
export const group = <S extends z.ZodRawShape>(shape: S): z.ZodObject<S, z.core.$strict> =>
  plain(z.strictObject(shape));

const LIFETIME: Facts = { sways: ["lifetime"], swayedBy: ["lifetime"] };
const RELEASE: Facts = { sways: ["release"], swayedBy: ["release"] };
const WIRING: Facts = { sways: ["wiring"] };

const hours = withFacts(z.int().min(1).max(1_000_000), LIFETIME);
/** Kubernetes limits a prefix to 253 characters in all, and sets no limit on its parts. */
export const labelKey = pattern(
  `((?=[^/]{1,253}/)${PREFIX_PART}(\\.${PREFIX_PART})*/)?${LABEL_NAME}`,
  "use a label key such as example.com/team",
);
export const labelValue = pattern(
  `(${LABEL_NAME})?`,
  "use up to 63 letters, digits and inner hyphens, dots or underscores",
);

/** PEM text, which is read at once, or an Output, which is read when it arrives. */
function pem(read: (text: string) => unknown): z.ZodType {
  return withRules(withFacts(z.unknown(), { pem: true }), (value) => {
    if (isDeferred(value)) return [];
    if (value === undefined) return when(true, "", "is required: give the PEM text");
    if (typeof value !== "string") return when(true, "", `${quote(value)} is not valid: give the PEM text`);
    const { fault } = tryPem(() => read(value));
    return fault ? [{ path: "", message: fault }] : [];
  });
}

export const certificatesPem = pem(readCertificates);
const keyPair = { certPem: certificatesPem, privateKeyPem: pem(readPrivateKey) };
const optionalKeyPair = { certPem: keyPair.certPem.optional(), privateKeyPem: keyPair.privateKeyPem.optional() };

const authority = withRules(
  group({ ...optionalKeyPair, validityHours: hours.optional(), retire: plainFlag }),
  (root) => [
    ...when(root.privateKeyPem && !root.certPem, "certPem", "is required beside privateKeyPem: give the root itself"),
    ...when(root.certPem && root.validityHours, "validityHours", "applies only to a generated root: remove it"),
  ],
);

export const authoritySetFields = {
  // YAML reads `initial:` with nothing after it as null.
  authorities: plain(z.record(dnsLabel, authority.nullable())).optional(),
  signer: plain(z.string()).optional(),
  abandon: whole(
    z.array(pattern("(:?[0-9a-fA-F]{2}){32}", "use the root's SHA-256 fingerprint, 64 hex digits")),
  ).optional(),
};

export function authoritySetProblems({ authorities, signer }: GivenRoots): Problem[] {
  const names = authorities ? Object.keys(authorities) : [DEFAULT_ROOT];
  if (names.length === 0) return when(true, "authorities", `is empty: name a root, such as ${DEFAULT_ROOT}: {}`);
  const choice = `one of ${names.join(", ")}`;
  if (signer === undefined && names.length > 1)
    return when(true, "signer", `is required with several roots: use ${choice}`);
  signer ??= names[0]!;
  if ((authorities?.[signer] as { retire?: boolean } | null)?.retire) {
    const fix = "add the root that takes its place, and make that the signer";
    return when(true, `authorities.${signer}.retire`, `cannot be set on the signer: ${fix}`);
  }
  const guess = closest(signer, names);
  const fix = guess ? `Did you mean "${guess}"?` : `Use ${choice}.`;
  return when(!names.includes(signer), "signer", `${quote(signer)} is not in authorities. ${fix}`);
}

const authoritySet = withRules(group(authoritySetFields), authoritySetProblems);
export const lifetime = {
  validityHours: hours.optional(),
  earlyRenewalHours: withFacts(z.int().min(0), LIFETIME).optional(),
};

const issuer = withRules(group({ ...lifetime, ...optionalKeyPair, fromCluster: plainFlag }), (given) => {
  if (!given.certPem && !given.privateKeyPem) return lifetimeProblems(given, "issuer");
  return [
    ...when(given.fromCluster, "fromCluster", "is for an issuer that you do not supply: remove it, or remove the PEMs"),
    ...when(!given.certPem, "certPem", "is required beside privateKeyPem: give the issuer's certificate"),
    ...when(!given.privateKeyPem, "privateKeyPem", "is required beside certPem: Linkerd signs with the issuer's key"),
    ...(["validityHours", "earlyRenewalHours"] as const).flatMap((field) =>
      when(given[field] !== undefined, field, "applies only to a generated issuer: remove it, or remove the PEMs"),
    ),
  ];
});

function perWebhook<T extends z.ZodType>(schema: T): Record<WebhookId, z.ZodOptional<T>> {
  const fields = Object.fromEntries(WEBHOOKS.map(({ id }) => [id, schema.optional()]));
  // Older releases lack the policy validator.
  const policyValidator = withFacts(schema, { swayedBy: ["release"] }).optional();
  return { ...fields, policyValidator } as Record<WebhookId, z.ZodOptional<T>>;
}

const requirement = withRules(
  z.strictObject({
    key: labelKey,
    operator: z.enum(["In", "NotIn", "Exists", "DoesNotExist"]),
    values: z.array(labelValue).optional(),
  }),
  ({ operator, values = [] }) =>
    operator.endsWith("In")
      ? when(values.length === 0, "values", `is required with ${operator}: list at least one value`)
      : when(values.length > 0, "values", `cannot be used with ${operator}: remove it`),
);

export const selector = whole(
  z.strictObject({
    matchLabels: z.record(labelKey, labelValue).optional(),
    matchExpressions: z.array(requirement).optional(),
  }),
);

const words = z.array(z.string()).min(1);
const rule = z.strictObject({
  operations: z.array(z.enum(["CREATE", "UPDATE", "DELETE", "CONNECT", "*"])).min(1),
  apiGroups: words,
  apiVersions: words,
  resources: words,
  scope: z.enum(["Namespaced", "Cluster", "*"]).optional(),
});

export const webhookFields = perWebhook(
  group({
    failurePolicy: withFacts(z.enum(FailurePolicy), { ...WIRING, swayedBy: ["wiring"] }).optional(),
    timeoutSeconds: withFacts(z.int().min(1).max(30), WIRING).optional(),
    namespaceSelector: withFacts(selector, WIRING).optional(),
    objectSelector: withFacts(selector, WIRING).optional(),
    rules: withFacts(whole(z.array(rule).min(1)), WIRING).optional(),
  }),
);

export const exemptionFields = { force: flag, retainOnDelete: flag };

const version = withRules(withFacts(z.string(VERSION_ADVICE), RELEASE), (text) =>
  parseVersion(text) ? [] : [{ path: "", message: `${quote(text)} is not valid: ${VERSION_ADVICE}`, isOwnFault: true }],
);

const chartName = withFacts(
  pattern(
    "[a-z0-9][-\\w.]*",
    "use the chart's name alone, such as linkerd-enterprise-crds, and put its repository in charts",
  ),
  RELEASE,
).optional();
const chartSource = withFacts(z.string().min(1), RELEASE).optional();

function chartValues(swayedBy: Facts["swayedBy"]): z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodUnknown>> {
  // Helm merges maps by key, and takes a list whole.
  const value = withFacts(z.unknown(), { whole: Array.isArray, sways: ["values"], swayedBy });
  return withFacts(z.record(z.string(), value), WIRING).optional();
}

export const chartFields = {
  charts: chartSource,
  chartName,
  crdsChartName: chartName,
  chartVersion: chartSource,
  crdsChartVersion: chartSource,
  values: chartValues(["namespace", "wiring"]),
  gatewayApi: plainFlag,
  retainCrds: flag,
  // A running Linkerd may have a custom tag.
  allowJump: whole(z.strictObject({ from: z.string().min(1), to: version })).optional(),
};

const issuerRef = withRules(
  group({
    name: withFacts(pattern(DNS_NAME, "use the issuer's name alone, in lower case"), {
      standIn: (before) => before ?? PLACEHOLDER,
    }),
    kind: withFacts(pattern("[A-Za-z0-9]+", "use a kind such as ClusterIssuer"), {
      swayedBy: ["issuerKind"],
    }).optional(),
    group: withFacts(pattern(DNS_NAME, "use an API group with no version, such as awspca.cert-manager.io"), {
      sways: ["issuerKind"],
    }).optional(),
  }),
  ({ kind = "Issuer", group = CERT_MANAGER_GROUP }) =>
    when(
      group === CERT_MANAGER_GROUP && !/^(Cluster)?Issuer$/.test(kind),
      "kind",
      `${quote(kind)} is not one of cert-manager's own: use Issuer or ClusterIssuer, or give the external issuer's group`,
    ),
);

const kubeconfig = withRules(withFacts(z.unknown(), { pem: true }), (value) =>
  when(
    !isRecord(value) && (typeof value !== "string" || !value),
    "",
    `${quote(value)} is not valid: give a kubeconfig's path or text`,
  ),
);

export const context = withFacts(z.string(), { sways: ["context"], swayedBy: ["context"] });

export const peer = withRules(
  group({
    kubeconfig: kubeconfig.optional(),
    context: context.min(1).optional(),
    namespace: dnsLabel.optional(),
  }),
  (given) =>
    when(!given.kubeconfig && !given.context, "context", "is required without a kubeconfig: name the peer's context"),
);

export const ownNamespace = withRules(withFacts(dnsLabel, { sways: ["namespace"] }), (name) =>
  when(
    /^(kube-(system|public|node-lease)|default)$/.test(name),
    "",
    `${quote(name)} belongs to Kubernetes: give Linkerd a namespace of its own`,
  ),
);

export const extensionFields = {
  values: chartValues(["namespace", "wiring", "values"]),
  charts: chartSource,
  chartName,
  chartVersion: chartSource,
  namespace: withFacts(ownNamespace, { swayedBy: ["namespace"] }).optional(),
  createNamespace: plainFlag,
};
export const vizCertificateFields = {
  tap: group(keyPair).optional(),
  tapInjector: group(keyPair).optional(),
};
const extension = { ...extensionFields, enabled: plainFlag };

export const imageFields = {
  registry: pattern(
    "[A-Za-z0-9][-\\w.]*(:\\d+)?(/[a-z0-9][-a-z0-9._]*)*/?",
    "use a host and a path with no scheme or tag, such as registry.example.com/mirror",
  ).optional(),
  pullSecrets: whole(z.array(pattern(DNS_NAME, "use the name of a Secret"))).optional(),
};

/** `Mesh`'s fields. The other components take theirs from here, under the same names. */
export const meshFields = z.strictObject({
  namespace: withFacts(naming(ownNamespace), { sways: ["namespace", "wiring"] }).optional(),
  createNamespace: plainFlag,
  trustDomain: withFacts(
    naming(pattern(DNS_NAME, "use a lower-case DNS name such as cluster.local").max(180)),
    WIRING,
  ).optional(),
  linkerdVersion: version.optional(),
  highAvailability: withFacts(flag, WIRING),
  trustAnchors: authoritySet.optional(),
  webhookAuthorities: authoritySet.optional(),
  issuer: issuer.optional(),
  webhookCertificates: withRules(group({ ...lifetime, ...perWebhook(group(keyPair)) }), (given) =>
    lifetimeProblems(given, "serving"),
  ).optional(),
  webhooks: group({ enabled: plainFlag, ...webhookFields }).optional(),
  exemptNamespaces: plain(z.array(plain(dnsLabel))).optional(),
  exemption: group(exemptionFields).optional(),
  controlPlane: group({ enabled: plainFlag, ...chartFields }).optional(),
  certManager: withFacts(
    group({
      enabled: plainFlag,
      issuerRef: issuerRef.optional(),
      webhookIssuerRef: issuerRef.optional(),
      timeoutSeconds: z.int().min(1).max(86_400).optional(),
    }),
    { swayedBy: ["release"] },
  ).optional(),
  propagationSeconds: z.int().min(0).max(86_400).optional(),
  rotation: group({
    automatic: plainFlag,
    peers: plain(z.record(dnsLabel, peer)).optional(),
    observe: withRules(group({ kubeconfig: kubeconfig.optional(), context: context.min(1).optional() }), (given) =>
      when(
        !given.kubeconfig && !given.context,
        "context",
        "is required without a kubeconfig: name the cluster's context",
      ),
    ).optional(),
    confirm: whole(
      z.array(pattern("(sign|remove)(-[0-9a-f]{8}){1,2}", "copy the step's name from its refusal")),
    ).optional(),
  }).optional(),
  alerts: group({ enabled: plainFlag, labels: z.record(labelKey, labelValue).optional() }).optional(),
  extensions: group({
    viz: group({ ...extension, ...vizCertificateFields }).nullish(),
    cni: group(extension).nullish(),
    multicluster: group(extension).nullish(),
  }).optional(),
  images: group(imageFields).optional(),
  adopt: plainFlag,
  deletionProtection: plainFlag,
});
