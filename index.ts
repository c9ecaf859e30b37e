export { AccessPolicy, type AccessPolicyArgs, type CallerArgs } from "./components/access-policy";
export { MeshedNamespace, type MeshedNamespaceArgs } from "./components/meshed-namespace";
export { InboundPolicy, ProxyProtocol } from "./core/access/settings";
export { AdmissionWebhooks, type AdmissionWebhooksArgs } from "./components/admission-webhooks";
export type { AlertsArgs } from "./components/alerts";
export type { RotationBlocker, RotationProgress, RotationStatus } from "./core/rotation/progress";
export type * from "./components/args";
export { CertificateAuthorities, type CertificateAuthoritiesArgs } from "./components/certificate-authorities";
export {
  ClusterLink,
  type ClusterLinkArgs,
  type LinkGatewayArgs,
  type RemoteClusterArgs,
} from "./components/cluster-link";
export { LinkMode } from "./core/linkerd/link";
export { Cni, type CniArgs } from "./components/cni";
export type * from "./components/extension-args";
export { Multicluster, type MulticlusterArgs } from "./components/multicluster";
export { Viz, type VizArgs } from "./components/viz";
export { type ChartArgs, ControlPlane, type ControlPlaneArgs, type VersionJump } from "./components/control-plane";
export { type ExportSettings, type FluxArgs, FluxExport, type FluxExportArgs } from "./components/flux-export";
export { IdentityIssuer, type IdentityIssuerArgs } from "./components/identity-issuer";
export { IssuerRequest, type IssuerRequestArgs } from "./components/issuer-request";
export { collectObjects } from "./components/targets/files";
export { Mesh, type MeshArgs, type MeshControlPlaneArgs } from "./components/mesh";
export { type ExemptionArgs, NamespaceExemption, type NamespaceExemptionArgs } from "./components/namespace-exemption";
export { Overlay } from "./components/overlay";
export type * from "./components/overlay-args";
export type * from "./components/webhook-args";
export { WebhookCertificates, type WebhookCertificatesArgs } from "./components/webhook-certificates";
export type { ImageChange, ImageOverride } from "./core/overlay/images";
export type { Manifest } from "./core/kubernetes/manifest";
export { applyOverlay, type OverlayOptions } from "./core/overlay/apply";
export { parseManifests } from "./core/overlay/read-yaml";
export type { Patch, PatchOptions, PatchTarget } from "./core/overlay/patches/types";
export type { LabelSet, OverlayChanges, ReferenceRule, Removal } from "./core/overlay/types";
export { stringifyManifests } from "./core/overlay/write-yaml";
export { InputError, type Problem } from "./core/problems";
export { FailurePolicy } from "./core/linkerd/webhooks";
