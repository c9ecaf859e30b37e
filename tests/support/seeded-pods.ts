/** Pods for `status` and Linkerd's injector to judge alike. */
import { createHash } from "node:crypto";

const INJECT = "linkerd.io/inject";
const app = { name: "app", image: "app" };
const asking = (value) => ({ annotations: { [INJECT]: value } });

export const NAMESPACES = {
  plain: {},
  enabled: asking("enabled"),
  ingress: asking("ingress"),
  disabled: asking("disabled"),
  misspelt: asking("yes"),
  exempt: { ...asking("enabled"), labels: { "config.linkerd.io/admission-webhooks": "disabled" } },
  "cert-manager": asking("enabled"),
};

const ANNOTATIONS = [undefined, undefined, "enabled", "enabled", "enabled", "ingress", "disabled", "", "Enabled"];
const LABELS = [
  ...Array(9).fill({}),
  { "linkerd.io/control-plane-component": "mine" },
  { "linkerd.io/cni-resource": "true" },
  { "linkerd.io/control-plane-ns": "linkerd" },
  { [INJECT]: "disabled" },
];
const SPECS = [
  ...Array(4).fill({}),
  { hostNetwork: true },
  { automountServiceAccountToken: false },
  { automountServiceAccountToken: false },
  { containers: [app, { name: "istio-proxy", image: "istio" }] },
  { containers: [{ ...app, image: "cr.l5d.io/linkerd/proxy:old" }] },
  { containers: [{ ...app, image: "cr.l5d.io/linkerd/proxy-init:old" }] },
  { containers: [{ ...app, ports: [{ containerPort: 53, protocol: "UDP" }] }] },
  { containers: [{ ...app, name: "istio-init" }] },
  { initContainers: [{ name: "istio-init", image: "istio" }] },
  { initContainers: [{ name: "migrate", image: "app" }] },
];

export const PODS = Array.from({ length: 200 }, (_, index) => {
  const dice = createHash("sha256").update(`pod ${index}`).digest();
  const [namespace, inject, labels, spec] = [
    [...Object.keys(NAMESPACES), "plain", "enabled", "enabled"],
    ANNOTATIONS,
    LABELS,
    SPECS,
  ].map((choices, place) => choices[dice[place] % choices.length]);
  const metadata = { name: `pod-${index}`, namespace, labels, ...(inject !== undefined && asking(inject)) };
  return { apiVersion: "v1", kind: "Pod", metadata, spec: { containers: [app], ...spec } };
});

/** For each pod, 1 if it is among those named. */
export const marked = (names) => PODS.map(({ metadata }) => Number(names.includes(metadata.name))).join("");

/** Which of them the injector of edge-26.8.3 took, by `identity.serviceAccountTokenProjection`. tests/soak/status.test.ts asks it again. */
export const INJECTED = {
  true: "01100010100000000000001001000110110000100000010001000000100000000101111100100000001000010000001000100010101000100100110000011000010010000010000000110000001000101010100000000010001000100100000011000000",
  false:
    "01000010100000000000001001000110000000100000010001000000100000000101111100100000001000010000000000100010101000100000110000011000010010000010000000110000000000101010100000000010001000100100000011000000",
};
