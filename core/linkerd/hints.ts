/** The anchors under which `linkerd check` explains each of its checks. */
import type { Webhook } from "./catalogue";

export const HINTS = {
  linkerdConfig: "l5d-existence-linkerd-config",
  injectionDisabled: "l5d-injection-disabled",
  replicas: "l5d-control-plane-replicas",
  certificateConfig: "l5d-identity-cert-config-valid",
  anchorAlgorithm: "l5d-identity-trustAnchors-use-supported-crypto",
  anchorValidity: "l5d-identity-trustAnchors-are-time-valid",
  anchorExpiry: "l5d-identity-trustAnchors-not-expiring-soon",
  issuerAlgorithm: "l5d-identity-issuer-cert-uses-supported-crypto",
  issuerValidity: "l5d-identity-issuer-cert-is-time-valid",
  issuerExpiry: "l5d-identity-issuer-cert-not-expiring-soon",
  issuerChain: "l5d-identity-issuer-cert-issued-by-trust-anchor",
} as const;

export function webhookHints(webhook: Webhook): { exists?: string; valid: string; expiry: string } {
  const prefix = `l5d-${webhook.shortName}-webhook-cert`;
  return { exists: webhook.requiredBy, valid: `${prefix}-valid`, expiry: `${prefix}-not-expiring-soon` };
}

export function hintUrl(anchor: string): string {
  return `https://linkerd.io/2/checks/#${anchor}`;
}
