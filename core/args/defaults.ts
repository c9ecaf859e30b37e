/** Every default of every arg. What comes out of here has none left to apply. */
import { isRecord } from "../kubernetes/manifest";
import { narrow, notIn, selects } from "../kubernetes/selectors";
import { PROXY_INJECTOR, type WebhookId } from "../linkerd/catalogue";
import type { ChartSettings } from "../linkerd/chart-source";
import type { Values } from "../linkerd/chart-values";
import {
  EXTENSION_IDS,
  type ExtensionId,
  type ExtensionInput,
  EXTENSIONS,
  type ExtensionSettings,
} from "../linkerd/extensions";
import { DEFAULT_NAMESPACE, DEFAULT_TRUST_DOMAIN, KUBE_SYSTEM, NAMESPACE_NAME_LABEL } from "../linkerd/names";
import type { VersionJump } from "../linkerd/upgrade";
import { type LinkerdVersion, linkerdVersion, parseVersion } from "../linkerd/version";
import { exclusionsOf, type WebhooksSettings } from "../linkerd/webhooks";
import { valueAt } from "../overlay/paths";
import { CERT_MANAGER_GROUP, type IssuerRef } from "../pki/cert-manager";
import { type Lifetime, lifetimeOf } from "../pki/lifetimes";

export const DEFAULT_ROOT = "initial";
/** A kubelet refreshes a mounted Secret or ConfigMap about every minute, and may answer from a cache as old again. */
export const DEFAULT_PROPAGATION_SECONDS = 180;

const STATABLE = [
  "linkerdVersion",
  "highAvailability",
  ...["issuer", "webhookCertificates"].flatMap((arg) => [`${arg}.validityHours`, `${arg}.earlyRenewalHours`]),
];

export interface GivenRoots {
  readonly authorities?: Readonly<Record<string, object | null>>;
  readonly signer?: string;
  readonly abandon?: string[];
}

/** `Pem` is text, or whatever stands for text that is still to come. */
export interface Pair<Pem = unknown> {
  readonly certPem?: Pem;
  readonly privateKeyPem?: Pem;
}

export interface RootSettings<Pem = unknown> {
  readonly authorities: Record<string, Pair<Pem> & { readonly validityHours?: number; readonly retire?: boolean }>;
  readonly signer: string;
  /** In lower case, without colons. */
  readonly abandon: string[];
  /** The signer that the user asked for, while an automatic rotation keeps another. */
  readonly nextSigner?: string;
}

export interface PeerSettings<Secret = unknown> {
  readonly kubeconfig?: Secret;
  readonly context?: string;
  readonly namespace?: string;
}

export interface ControlPlaneSettings extends ChartSettings {
  readonly enabled: boolean;
  readonly values: Values;
  readonly gatewayApi?: boolean;
  readonly retainCrds: boolean;
  readonly allowJump?: VersionJump;
}

/** The issuer references are set only while cert-manager is enabled. */
export interface CertManagerSettings<Ref = IssuerRef> {
  readonly enabled: boolean;
  readonly issuerRef?: Ref;
  readonly webhookIssuerRef?: Ref;
  readonly timeoutSeconds: number;
}

/** `Mesh`'s args, parsed. The other components' args are parts of them. */
export interface Settings<Pem = unknown> extends ExtensionInput {
  readonly linkerdVersion: string;
  readonly createNamespace: boolean;
  readonly trustDomain: string;
  readonly trustAnchors: RootSettings<Pem>;
  readonly webhookAuthorities: RootSettings<Pem>;
  readonly issuer: Lifetime & Pair<Pem> & { readonly fromCluster?: boolean };
  readonly webhookCertificates: Lifetime & Partial<Record<WebhookId, Required<Pair<Pem>>>>;
  readonly webhooks: WebhooksSettings & { readonly enabled: boolean };
  readonly exemption: { readonly force?: boolean; readonly retainOnDelete?: boolean };
  readonly controlPlane: ControlPlaneSettings;
  readonly certManager: CertManagerSettings;
  readonly propagationSeconds: number;
  readonly rotation: {
    readonly automatic: boolean;
    readonly peers: Record<string, PeerSettings<Pem>>;
    readonly observe?: PeerSettings<Pem>;
    readonly confirm?: string[];
  };
  readonly alerts: { readonly enabled: boolean; readonly labels: Record<string, string> };
  readonly adopt: boolean;
  /** Which of `STATABLE` the args give. An adoption changes only what they do. */
  readonly stated: string[];
  readonly extensions: Readonly<Record<ExtensionId, ExtensionSettings<Pem>>>;
}

/** `Settings` as the user gives them, before the defaults. */
export type Given<Pem = unknown> = {
  readonly [Key in keyof Settings]?: Settings[Key] extends RootSettings
    ? GivenRoots
    : Settings[Key] extends string[]
      ? string[]
      : Key extends "certManager"
        ? Partial<CertManagerSettings<Partial<IssuerRef>>>
        : Key extends "extensions"
          ? Partial<Record<ExtensionId, Partial<ExtensionSettings<Pem>>>>
          : Partial<Settings<Pem>[Key]>;
};

export function withDefaultRoot<Pem>({ authorities, signer, abandon = [] }: GivenRoots = {}): RootSettings<Pem> {
  const entries = Object.entries(authorities ?? { [DEFAULT_ROOT]: null });
  return {
    authorities: Object.fromEntries(entries.map(([name, root]) => [name, root ?? {}])),
    signer: signer ?? entries[0]?.[0] ?? DEFAULT_ROOT,
    abandon: abandon.map((fingerprint) => fingerprint.replaceAll(":", "").toLowerCase()),
  };
}

export function retiringIn({ authorities }: RootSettings): string[] {
  return Object.keys(authorities).filter((name) => authorities[name]!.retire);
}

export function withDefaults<Pem>(given: Given<Pem>): Settings<Pem> {
  const { namespace = DEFAULT_NAMESPACE, issuer, webhookCertificates, webhooks, controlPlane = {} } = given;
  const { enabled = true, retainCrds = true } = controlPlane;
  const extensions = extensionsOf(given);
  // The user's `cniEnabled: false` wins: pods must stop needing the CNI plugin one update before the plugin is removed.
  const values = extensions.cni.enabled ? { cniEnabled: true, ...controlPlane.values } : (controlPlane.values ?? {});
  // The rules across fields also run beside a bad version, so that one refusal lists everything.
  const version = parseVersion(given.linkerdVersion ?? "") ?? linkerdVersion();
  const exemptNamespaces = [...new Set(given.exemptNamespaces ?? [KUBE_SYSTEM])].filter((name) => name !== namespace);
  return {
    namespace,
    version,
    exemptNamespaces,
    extensions,
    ...(given.alone && { alone: given.alone }),
    linkerdVersion: version.text,
    createNamespace: given.createNamespace ?? true,
    trustDomain: given.trustDomain ?? DEFAULT_TRUST_DOMAIN,
    highAvailability: given.highAvailability ?? false,
    trustAnchors: withDefaultRoot(given.trustAnchors),
    webhookAuthorities: withDefaultRoot(given.webhookAuthorities),
    issuer: { ...issuer, ...lifetimeOf(issuer) },
    webhookCertificates: { ...webhookCertificates, ...lifetimeOf(webhookCertificates) },
    webhooks: { ...safeWebhooks(webhooks, version, exemptNamespaces), enabled: webhooks?.enabled ?? true },
    exemption: given.exemption ?? {},
    controlPlane: { ...controlPlane, enabled, values, retainCrds },
    commonLabels: isRecord(values.commonLabels) ? (values.commonLabels as Record<string, string>) : {},
    certManager: certManagerOf(given.certManager),
    propagationSeconds: given.propagationSeconds ?? DEFAULT_PROPAGATION_SECONDS,
    rotation: { ...given.rotation, automatic: given.rotation?.automatic ?? false, peers: given.rotation?.peers ?? {} },
    alerts: { enabled: given.alerts?.enabled ?? given.alerts !== undefined, labels: given.alerts?.labels ?? {} },
    images: given.images ?? {},
    adopt: given.adopt ?? false,
    stated: STATABLE.filter((path) => valueAt(given, ...path.split(".")) !== undefined),
  };
}

function extensionsOf<Pem>({ extensions = {}, controlPlane }: Given<Pem>): Settings<Pem>["extensions"] {
  const entries = EXTENSION_IDS.map((id) => {
    // YAML reads `viz:` with nothing after it as null.
    const given = extensions[id] ?? {};
    const {
      enabled = extensions[id] !== undefined,
      namespace = EXTENSIONS[id].namespace,
      createNamespace = true,
      values = {},
      charts = controlPlane?.charts,
    } = given;
    return [id, { ...given, enabled, namespace, createNamespace, values, charts }];
  });
  return Object.fromEntries(entries);
}

function certManagerOf(given: Given["certManager"] = {}): CertManagerSettings {
  const { issuerRef, webhookIssuerRef, enabled = !!(issuerRef ?? webhookIssuerRef), timeoutSeconds = 300 } = given;
  const whole = (ref?: Partial<IssuerRef>): IssuerRef | undefined =>
    enabled && ref
      ? { name: ref.name!, kind: ref.kind ?? "Issuer", group: ref.group ?? CERT_MANAGER_GROUP }
      : undefined;
  return { enabled, timeoutSeconds, issuerRef: whole(issuerRef), webhookIssuerRef: whole(webhookIssuerRef) };
}

/** Before 2.12 only the label keeps the injector out of kube-system. Where we do not set it, exclude it by name. */
function safeWebhooks(
  given: WebhooksSettings = {},
  version: LinkerdVersion,
  exempt: readonly string[],
): WebhooksSettings {
  const matchExpressions = exclusionsOf(PROXY_INJECTOR, version).namespaces;
  if (exempt.includes(KUBE_SYSTEM) || !selects({ matchExpressions }, { [NAMESPACE_NAME_LABEL]: KUBE_SYSTEM }))
    return given;
  const namespaceSelector = narrow([notIn(NAMESPACE_NAME_LABEL, KUBE_SYSTEM)], given.proxyInjector?.namespaceSelector);
  return { ...given, proxyInjector: { ...given.proxyInjector, namespaceSelector } };
}
