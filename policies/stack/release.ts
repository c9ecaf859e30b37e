/** A `helm.v3.Release` shows no objects to a policy. These are the ones that Linkerd's chart makes of its values. */
import { toBase64 } from "../../core/kubernetes/manifest";
import { PROXY_INJECTOR, type Webhook } from "../../core/linkerd/catalogue";
import * as names from "../../core/linkerd/names";
import { linkerdVersion, parseVersion } from "../../core/linkerd/version";
import { secretOf, webhookConfiguration, webhooksOf } from "../../core/linkerd/webhooks";
import type { Declaration } from "./objects";
import type { Resource } from "./resources";
import { at, type Fields, fieldsAt, merge, textAt, UNKNOWN } from "./unknown";

/** A certificate or key that the chart makes up, because the values give none. */
export const CHART_MADE = Symbol("made by the chart");

const CHART = /(?:^|\/)(linkerd2|linkerd(?:-enterprise)?-control-plane)(?:-\d[\w.-]*\.tgz)?\/?$/;

export function isLinkerdRelease(props: unknown): boolean {
  const anchors = at(props, "values", "identityTrustAnchorsPEM");
  const chart = textAt(props, "chart") ?? "";
  // The multicluster and viz charts take no trust anchors, so only a fork of the control plane's has this value.
  return CHART.test(chart) || (anchors !== undefined && at(props, "values") !== UNKNOWN);
}

/** The stable releases numbered `linkerd-control-plane` 1.x on their own. */
const STABLE_CHARTS: Readonly<Record<string, string>> = {
  "1.9": "2.12",
  "1.12": "2.13",
  "1.15": "2.14",
  "1.16": "2.14",
};

function versionOf(props: Fields): string | undefined {
  const chart = textAt(props, "version") ?? "";
  const candidates = [
    textAt(props, "values", "linkerdVersion"),
    chart.replace(/^20(\d\d\.)/, "edge-$1"),
    STABLE_CHARTS[/^(1\.\d+)\.\d+$/.exec(chart)?.[1] ?? ""],
  ];
  return candidates.find((text) => text !== undefined && parseVersion(text));
}

/** The provider leaves a value that is unknown out of a Release's inputs. Which absent ones may be of that kind. */
export type Omitted = "none" | "certificates" | "any";

export function releaseDeclarations(resource: Resource, omitted: Omitted): Declaration[] {
  const isAllOmitted = omitted !== "none" && Object.keys(fieldsAt(resource.props, "values")).length === 0;
  const props: Fields = isAllOmitted ? { ...resource.props, values: UNKNOWN } : resource.props;
  const value = (...path: string[]): unknown => at(props, "values", ...path);
  /** The chart trims PEM values before it writes them to an object. */
  const pem = (...path: string[]): unknown => {
    const text = value(...path) ?? (omitted === "none" ? undefined : UNKNOWN);
    return typeof text === "string" ? text.trim() : text;
  };
  const known = versionOf(props);
  const isOldChart = CHART.exec(textAt(props, "chart") ?? "")?.[1] === "linkerd2";
  const version = linkerdVersion(known ?? (isOldChart ? "2.11" : undefined));
  const given = isOldChart ? value("namespace") || names.DEFAULT_NAMESPACE : props.namespace;
  const namespace = given || resource.provider?.namespace || "default";

  const declarations: Declaration[] = [];
  const add = (kind: string, name: string, fields: Fields): void => {
    const body = merge({ metadata: { name, namespace } }, fields) as Fields;
    declarations.push({ resource, kind, body, isPatch: false, via: `Release "${resource.name}"` });
  };

  const isExternal =
    value("identity", "externalCA") === true && value("identity", "issuer", "scheme") === names.TLS_LAYOUT.type;
  const anchors = value("identityTrustAnchorsPEM") ?? (isExternal ? undefined : pem("identityTrustAnchorsPEM"));
  const extra = { linkerdVersion: known, identityTrustAnchorsPEM: anchors };
  const values = props.values === UNKNOWN ? UNKNOWN : { ...fieldsAt(props, "values"), ...extra };
  add("ConfigMap", names.LINKERD_CONFIG_MAP, { data: { values } });
  if (isOldChart && value("installNamespace") !== false && typeof namespace === "string") {
    add("Namespace", namespace, { metadata: { labels: { [names.EXEMPTION_LABEL]: names.EXEMPTION_VALUE } } });
  }
  if (value("identity", "externalCA") !== true) {
    const bundle = pem("identityTrustAnchorsPEM");
    add("ConfigMap", names.TRUST_ROOTS_CONFIG_MAP, { data: { [names.TRUST_ROOTS_KEY]: bundle } });
  }
  if (value("identity", "issuer", "scheme") !== names.TLS_LAYOUT.type) {
    const own = (key: string): unknown => pem("identity", "issuer", "tls", key);
    const { certificate, key } = names.LEGACY_LAYOUT;
    add("Secret", names.ISSUER_SECRET, { stringData: { [certificate]: own("crtPEM"), [key]: own("keyPEM") } });
  }

  const replicas = value("controllerReplicas") ?? (omitted === "any" ? UNKNOWN : undefined);
  for (const name of names.CONTROL_PLANE_DEPLOYMENTS) {
    const labels = { [names.COMPONENT_LABEL]: name.replace("linkerd-", "") };
    const affinity = { podAntiAffinity: value("enablePodAntiAffinity") || undefined };
    const template = { metadata: { labels }, spec: { affinity } };
    add("Deployment", name, { spec: { replicas, template } });
    if (value(isOldChart ? "enablePodAntiAffinity" : "enablePodDisruptionBudget")) {
      add("PodDisruptionBudget", name, { spec: { selector: { matchLabels: labels } } });
    }
  }

  for (const webhook of webhooksOf(version)) {
    // Without any values for this webhook, the chart makes up its certificate, key and bundle.
    const own = (key: string): unknown => (value(webhook.valuesKey) && pem(webhook.valuesKey, key)) || CHART_MADE;
    if (value(webhook.valuesKey, "externalSecret") !== true) {
      const { name, certificate, key } = secretOf(webhook, version);
      add("Secret", name, { stringData: { [certificate]: own("crtPEM"), [key]: own("keyPEM") } });
    }
    const context = { namespace: String(namespace), version, highAvailability: false };
    const { metadata, webhooks } = webhookConfiguration(webhook, context);
    const entry = merge(webhooks[0], entryValues(webhook, value, own("caBundle"), namespace));
    add(webhook.kind, webhook.configuration, { metadata, webhooks: [entry] });
  }
  return declarations;
}

function entryValues(
  webhook: Webhook,
  value: (...path: string[]) => unknown,
  pem: unknown,
  namespace: unknown,
): Fields {
  const own = (key: string): unknown => value(webhook.valuesKey, key);
  const injected = own("injectCaFrom") || own("injectCaFromSecret");
  const caBundle = typeof pem === "string" ? toBase64(pem) : pem;
  return {
    clientConfig: { service: { namespace }, caBundle: injected ? UNKNOWN : caBundle },
    failurePolicy: value("webhookFailurePolicy"),
    namespaceSelector: own("namespaceSelector"),
    objectSelector: webhook === PROXY_INJECTOR ? own("objectSelector") : undefined,
  };
}
