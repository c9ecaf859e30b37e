import { API_SERVICE, CRD, GATEWAY_API, inGroup, WEBHOOK_CONFIGURATIONS } from "../kinds";
import { annotations, below, Notation, type Rule, rules } from "./rule";

const POLICY = "policy.linkerd.io";
const GATEWAY = `Gateway.${GATEWAY_API}`;
const ROUTES = [
  ...inGroup(GATEWAY_API, "HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"),
  `HTTPRoute.${POLICY}`,
];
const FILTERS = ["spec.rules[].filters[]", "spec.rules[].backendRefs[].filters[]"];

export const GATEWAY_RULES: readonly Rule[] = [
  ...rules(ROUTES, GATEWAY, ["spec.parentRefs[].name"]),
  ...rules(ROUTES, "Service", [
    "spec.rules[].backendRefs[].name",
    ...below(FILTERS, "requestMirror.backendRef.name", "externalAuth.backendRef.name"),
  ]),
  ...rules(ROUTES, undefined, below(FILTERS, "extensionRef.name")),
  ...rules(GATEWAY, `GatewayClass.${GATEWAY_API}`, ["spec.gatewayClassName"]),
  ...rules(GATEWAY, "Secret", [
    "spec.listeners[].tls.certificateRefs[].name",
    "spec.tls.backend.clientCertificateRef.name",
  ]),
  ...rules(GATEWAY, undefined, [
    ...below(below("spec.tls.frontend", "default", "perPort[].tls"), "validation.caCertificateRefs[].name"),
    "spec.infrastructure.parametersRef.name",
  ]),
  ...rules(`GatewayClass.${GATEWAY_API}`, undefined, ["spec.parametersRef.name"]),
  ...rules(`ReferenceGrant.${GATEWAY_API}`, undefined, ["spec.to[].name"]),
  ...rules(`BackendTLSPolicy.${GATEWAY_API}`, undefined, [
    "spec.targetRefs[].name",
    "spec.validation.caCertificateRefs[].name",
  ]),
];

const DNS = { notation: Notation.Dns };

export const LINKERD_RULES: readonly Rule[] = [
  ...rules(inGroup(POLICY, "AuthorizationPolicy", "HTTPLocalRateLimitPolicy"), undefined, ["spec.targetRef.name"]),
  ...rules(`AuthorizationPolicy.${POLICY}`, undefined, ["spec.requiredAuthenticationRefs[].name"]),
  ...rules(`HTTPLocalRateLimitPolicy.${POLICY}`, undefined, ["spec.overrides[].clientRefs[].name"]),
  ...rules(`MeshTLSAuthentication.${POLICY}`, undefined, ["spec.identityRefs[].name"]),
  ...rules(`MeshTLSAuthentication.${POLICY}`, "ServiceAccount", ["spec.identities[]"], DNS),
  ...rules(`ServerAuthorization.${POLICY}`, `Server.${POLICY}`, ["spec.server.name"]),
  ...rules(`ServerAuthorization.${POLICY}`, "ServiceAccount", ["spec.client.meshTLS.serviceAccounts[].name"]),
  ...rules(`ServerAuthorization.${POLICY}`, "ServiceAccount", ["spec.client.meshTLS.identities[]"], DNS),
  ...rules("ServiceProfile.linkerd.io", "Service", ["metadata.name", "spec.dstOverrides[].authority"], DNS),
];

const CERTIFICATE = "Certificate.cert-manager.io";
const CA_INJECTED = [...WEBHOOK_CONFIGURATIONS, API_SERVICE, CRD];

export const CERT_MANAGER_RULES: readonly Rule[] = [
  ...rules(CA_INJECTED, "Secret", annotations("cert-manager.io/inject-ca-from-secret")),
  ...rules(CA_INJECTED, CERTIFICATE, annotations("cert-manager.io/inject-ca-from")),
  ...rules(CERTIFICATE, "Issuer.cert-manager.io", ["spec.issuerRef.name"]),
  ...rules(CERTIFICATE, "Secret", ["spec.secretName"]),
  ...rules(inGroup("cert-manager.io", "Issuer", "ClusterIssuer"), "Secret", ["spec.ca.secretName"]),
];
