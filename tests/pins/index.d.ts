/* eslint-disable @typescript-eslint/no-explicit-any */
// The public declarations of the commit f680f3f. Programs were written against them, so this file never changes.
import * as pulumi from "@pulumi/pulumi";

export declare class AdmissionWebhooks extends pulumi.ComponentResource {
  readonly configurationNames: pulumi.Output<string[]>;
  constructor(name: string, args: AdmissionWebhooksArgs, opts?: pulumi.ComponentResourceOptions);
}
export interface AdmissionWebhooksArgs extends LinkerdArgs {
  readonly caBundlePem: pulumi.Input<string>;
  readonly highAvailability?: boolean;
  readonly proxyInjector?: WebhookArgs;
  readonly spValidator?: WebhookArgs;
  readonly policyValidator?: WebhookArgs;
}
export interface LinkerdArgs {
  readonly namespace?: string;
  readonly linkerdVersion?: string;
  readonly adopt?: boolean;
}
export interface WebhookArgs {
  readonly failurePolicy?: FailurePolicy;
  readonly timeoutSeconds?: number;
  readonly namespaceSelector?: LabelSelector;
  readonly objectSelector?: LabelSelector;
  readonly rules?: AdmissionRule[];
}
export declare enum FailurePolicy {
  Fail = "Fail",
  Ignore = "Ignore",
}
export interface LabelSelector {
  matchLabels?: Record<string, string>;
  matchExpressions?: SelectorRequirement[];
}
export interface SelectorRequirement {
  key: string;
  operator: string;
  values?: string[];
}
export interface AdmissionRule {
  operations: string[];
  apiGroups: string[];
  apiVersions: string[];
  resources: string[];
  scope?: string;
}
export declare class CertificateAuthorities extends pulumi.ComponentResource {
  readonly bundlePem: pulumi.Output<string>;
  readonly certPems: pulumi.Output<Record<string, string>>;
  readonly privateKeyPems: pulumi.Output<Record<string, string>>;
  readonly fingerprints: pulumi.Output<Record<string, string>>;
  readonly expiries: pulumi.Output<Record<string, string>>;
  constructor(name: string, args?: CertificateAuthoritiesArgs, opts?: pulumi.ComponentResourceOptions);
}
export interface CertificateAuthoritiesArgs extends AuthoritySetArgs {
  readonly commonName?: string;
}
export interface AuthoritySetArgs {
  readonly authorities?: Record<string, AuthorityArgs>;
  readonly signer?: string;
  readonly abandon?: string[];
}
export interface AuthorityArgs {
  readonly certPem?: pulumi.Input<string>;
  readonly privateKeyPem?: pulumi.Input<string>;
  readonly validityHours?: number;
}
export interface ChartArgs {
  readonly charts?: string;
  readonly chartVersion?: string;
  readonly crdsChartVersion?: string;
  readonly values?: Record<string, any>;
  readonly gatewayApi?: boolean;
  readonly retainCrds?: boolean;
}
export declare class ControlPlane extends pulumi.ComponentResource {
  readonly namespace: pulumi.Output<string>;
  constructor(name: string, args: ControlPlaneArgs, opts?: pulumi.ComponentResourceOptions);
}
export interface ControlPlaneArgs extends LinkerdArgs, ChartArgs {
  readonly trustAnchorsPem: pulumi.Input<string>;
  readonly webhookCaBundlePem: pulumi.Input<string>;
  readonly trustDomain?: string;
  readonly highAvailability?: boolean;
  readonly webhooks?: WebhooksArgs;
}
export interface WebhooksArgs {
  readonly enabled?: boolean;
  readonly proxyInjector?: WebhookArgs;
  readonly spValidator?: WebhookArgs;
  readonly policyValidator?: WebhookArgs;
}
export interface ExportSettings {
  readonly directory: string;
  readonly ageRecipients?: string[];
}
export declare class FluxExport extends pulumi.ComponentResource {
  readonly omittedSecrets: pulumi.Output<string>;
  constructor(name: string, args: FluxExportArgs, opts?: pulumi.ComponentResourceOptions);
}
export interface FluxExportArgs extends ExportSettings {
  readonly manifests: pulumi.Input<any[]>;
  readonly images?: ImageOverride[];
}
export interface ImageOverride extends ImageChange {
  readonly name: string;
}
export interface ImageChange {
  readonly newName?: string;
  readonly newTag?: string;
  readonly digest?: string;
  readonly policy?: string;
}
export declare class IdentityIssuer extends pulumi.ComponentResource {
  readonly trustAnchorsPem: pulumi.Output<string>;
  readonly expiries: pulumi.Output<Record<string, string>>;
  readonly nextStep: pulumi.Output<string>;
  constructor(name: string, args?: IdentityIssuerArgs, opts?: pulumi.ComponentResourceOptions);
}
export interface IdentityIssuerArgs extends IssuingArgs {
  readonly trustDomain?: string;
  readonly trustAnchors?: AuthoritySetArgs;
  readonly issuer?: IssuerArgs;
}
export interface IssuingArgs extends LinkerdArgs {
  readonly certManager?: CertManagerArgs;
  readonly propagationSeconds?: number;
}
export interface CertManagerArgs {
  readonly enabled?: boolean;
}
export interface IssuerArgs {
  readonly validityHours?: number;
  readonly earlyRenewalHours?: number;
  readonly certPem?: pulumi.Input<string>;
  readonly privateKeyPem?: pulumi.Input<string>;
}
export declare function collectObjects(provider: pulumi.ProviderResource): Collection;
type Collection = (ObjectSpec | Promise<ObjectSpec[]>)[];
interface ObjectSpec {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly labels?: Record<string, string>;
    readonly annotations?: Record<string, pulumi.Input<string>>;
  };
  readonly [field: string]: unknown;
}
export declare class Mesh extends pulumi.ComponentResource {
  readonly trustAnchorsPem: pulumi.Output<string>;
  readonly webhookCaBundlePem: pulumi.Output<string>;
  readonly helmValues: pulumi.Output<Record<string, any>>;
  readonly expiries: pulumi.Output<Record<string, string>>;
  readonly nextStep: pulumi.Output<string>;
  constructor(name: string, args?: MeshArgs, opts?: pulumi.ComponentResourceOptions);
}
export interface MeshArgs extends IdentityIssuerArgs, WebhookCertificatesArgs {
  readonly createNamespace?: boolean;
  readonly highAvailability?: boolean;
  readonly webhooks?: WebhooksArgs;
  readonly exemptNamespaces?: string[];
  readonly exemption?: ExemptionArgs;
  readonly controlPlane?: MeshControlPlaneArgs;
}
export interface WebhookCertificatesArgs extends IssuingArgs {
  readonly webhookAuthorities?: AuthoritySetArgs;
  readonly webhookCertificates?: ServingCertificatesArgs;
}
export interface ServingCertificatesArgs {
  readonly validityHours?: number;
  readonly earlyRenewalHours?: number;
  readonly proxyInjector?: KeyPairArgs;
  readonly spValidator?: KeyPairArgs;
  readonly policyValidator?: KeyPairArgs;
}
export interface KeyPairArgs {
  readonly certPem: pulumi.Input<string>;
  readonly privateKeyPem: pulumi.Input<string>;
}
export interface ExemptionArgs {
  readonly force?: boolean;
  readonly retainOnDelete?: boolean;
}
export interface MeshControlPlaneArgs extends ChartArgs {
  readonly enabled?: boolean;
}
export declare class NamespaceExemption extends pulumi.ComponentResource {
  readonly namespace: pulumi.Output<string>;
  constructor(name: string, args?: NamespaceExemptionArgs, opts?: pulumi.ComponentResourceOptions);
}
export interface NamespaceExemptionArgs extends ExemptionArgs {
  readonly namespace?: string;
}
export declare class Overlay extends pulumi.ComponentResource {
  readonly objects: pulumi.Output<string[]>;
  constructor(name: string, args?: OverlayArgs, opts?: pulumi.ComponentResourceOptions);
}
export interface OverlayArgs extends Omit<OverlayChanges, "labels" | "images" | "remove" | "references"> {
  readonly labels?: pulumi.Input<LabelSet>[];
  readonly images?: pulumi.Input<ImageOverride>[];
  readonly remove?: pulumi.Input<Removal>[];
  readonly references?: pulumi.Input<ReferenceRule>[];
  readonly base?: string[];
  readonly manifests?: Record<string, any>[];
  readonly skipIfNotServed?: string[];
}
export interface OverlayChanges {
  readonly namePrefix?: string;
  readonly nameSuffix?: string;
  readonly namespace?: string;
  readonly labels?: LabelSet[];
  readonly images?: ImageOverride[];
  readonly resources?: Record<string, any>[];
  readonly remove?: Removal[];
  readonly references?: ReferenceRule[];
  readonly clusterScopedKinds?: string[];
}
export interface LabelSet {
  readonly pairs: Record<string, string>;
  readonly includeTemplates?: boolean;
  readonly includeSelectors?: boolean;
}
export interface Removal {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
}
export interface ReferenceRule {
  readonly from: string;
  readonly path: string;
  readonly to?: string;
}
export declare class WebhookCertificates extends pulumi.ComponentResource {
  readonly caBundlePem: pulumi.Output<string>;
  readonly expiries: pulumi.Output<Record<string, string>>;
  readonly nextStep: pulumi.Output<string>;
  constructor(name: string, args?: WebhookCertificatesArgs, opts?: pulumi.ComponentResourceOptions);
}
export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
  [field: string]: unknown;
}
interface ObjectMeta {
  name: string;
  namespace?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  [field: string]: unknown;
}
export declare function applyOverlay(
  manifests: readonly object[],
  overlay?: OverlayChanges,
  { warn }?: OverlayOptions,
): Manifest[];
export interface OverlayOptions {
  readonly warn?: (message: string) => void;
}
export declare function parseManifests(content: string | Uint8Array, source?: string): Manifest[];
export declare function stringifyManifests(manifests: readonly object[]): string;
export declare class InputError extends Error {
  readonly problems: readonly Problem[];
  readonly __pulumiRunError = true;
  constructor(subject: string, problems: readonly Problem[]);
}
export interface Problem {
  readonly path: string;
  readonly message: string;
}
export {};
