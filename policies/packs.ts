/** What each pack holds, and at which level. */
import type { Entry } from "./crossguard";
import { EXTENSIONS_HA, EXTENSIONS_PKI } from "./extensions/entries";
import { certificateExpiry } from "./rules/certificate-expiry";
import { configAnnotations } from "./rules/config-annotations";
import { controlPlaneExempt } from "./rules/control-plane-exempt";
import { controlPlaneReplicas } from "./rules/control-plane-replicas";
import { haDisruption } from "./rules/ha-disruption";
import { haFailurePolicy } from "./rules/ha-failure-policy";
import { identityConfig } from "./rules/identity-config";
import { injectAnnotation } from "./rules/inject-annotation";
import { injectionReach } from "./rules/injection-reach";
import { issuerCertificate } from "./rules/issuer-certificate";
import { jobCompletion } from "./rules/job-completion";
import { kubeSystemExempt } from "./rules/kube-system-exempt";
import { policyReferences } from "./rules/policy-references";
import { policyValidatorKey } from "./rules/policy-validator-key";
import { serverSelection } from "./rules/server-selection";
import { serverSideApply } from "./rules/server-side-apply";
import { systemNamespaceNotOwned } from "./rules/system-namespace-not-owned";
import { trustAnchors } from "./rules/trust-anchors";
import { trustBundleCopies } from "./rules/trust-bundle-copies";
import { webhookBackend } from "./rules/webhook-backend";
import { webhookCertificates } from "./rules/webhook-certificates";
import { webhookConfigurations } from "./rules/webhook-configurations";
import { webhookOrdering } from "./rules/webhook-ordering";

const HA: readonly Entry[] = [
  [kubeSystemExempt, "mandatory"],
  [controlPlaneExempt, "mandatory"],
  [controlPlaneReplicas, "mandatory"],
  [systemNamespaceNotOwned, "mandatory"],
  [serverSideApply, "mandatory"],
  [webhookConfigurations, "mandatory"],
  [haFailurePolicy, "advisory"],
  [haDisruption, "advisory"],
  [webhookBackend, "advisory"],
  [webhookOrdering, "advisory"],
  ...EXTENSIONS_HA,
];

const PKI: readonly Entry[] = [
  [identityConfig, "mandatory"],
  [trustAnchors, "mandatory"],
  [issuerCertificate, "mandatory"],
  [trustBundleCopies, "mandatory"],
  [webhookCertificates, "mandatory"],
  [policyValidatorKey, "mandatory"],
  // Linkerd's own guides use certificates that last a day or two.
  [certificateExpiry, "advisory"],
  ...EXTENSIONS_PKI,
];

const CERTAIN: readonly Entry[] = [injectAnnotation, configAnnotations, injectionReach].map((rule) => [
  rule,
  "mandatory",
]);
/** A Job may stop its proxy in code, and another stack may add to this one's namespace. */
const likely = (level: Entry[1]): Entry[] =>
  [jobCompletion, policyReferences, serverSelection].map((rule) => [rule, level]);

export const PACKS = {
  "linkerd-ha": HA,
  "linkerd-pki": PKI,
  "linkerd-workloads": [...CERTAIN, ...likely("mandatory")],
  linkerd: [...HA, ...PKI, ...CERTAIN, ...likely("advisory")],
} as const;
export type PackName = keyof typeof PACKS;
