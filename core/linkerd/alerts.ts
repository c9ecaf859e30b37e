/** The rules of a mesh's PrometheusRule. Linkerd has no metric for roots or serving certificates, so their ends are written in. */
import type { Lifetime } from "../pki/lifetimes";
import type { RotationStatus } from "../rotation/progress";
import { DAY, HOUR, SECOND } from "../time";
import { EXPIRY_WARNING_DAYS } from "./names";

export const PROMETHEUS_RULE = { apiVersion: "monitoring.coreos.com/v1", kind: "PrometheusRule" } as const;

export const METRICS = {
  /** From 2.18: of the issuer that the identity controller has loaded. */
  issuerLeft: "issuer_cert_ttl_seconds",
  proxyEnd: "control_identity_cert_expiration_timestamp_seconds",
  proxyEndTo215: "identity_cert_expiration_timestamp_seconds",
  managedEnd: "certmanager_certificate_expiration_timestamp_seconds",
  webhookRejections: "apiserver_admission_webhook_rejection_count",
  webhookFailOpens: "apiserver_admission_webhook_fail_open_count",
  apiServiceDown: "aggregator_unavailable_apiservice",
} as const;

const ROOT_NOTICE = 90 * DAY;
const STALLED_AFTER = "3d";

export interface WatchedCertificate {
  /** Its path in the args. */
  readonly path: string;
  /** How long before its end a renewal is overdue, in milliseconds. */
  readonly notice: number;
  /** Its end in RFC 3339, or the Certificate of cert-manager's that renews it between updates. */
  readonly source: { readonly end: string } | { readonly managed: string; readonly namespace: string };
}

export interface Watched {
  /** Linkerd's. */
  readonly namespace: string;
  /** Each root's end, by its path in the args. */
  readonly roots: Readonly<Record<string, string>>;
  readonly certificates: readonly WatchedCertificate[];
  /** As the API server names them. */
  readonly webhooks: readonly string[];
  readonly apiServices: readonly string[];
  /** In milliseconds. */
  readonly proxyLifetime: number;
  readonly rotation: RotationStatus;
}

export interface AlertRule {
  readonly alert: string;
  readonly expr: string;
  readonly for?: string;
  readonly labels: Record<string, string>;
  readonly annotations: Record<"summary" | "description", string>;
}

/** A third of the renewal window has passed, or `linkerd check` has begun to warn, whichever is later. */
export function noticeFor({ earlyRenewalHours }: Lifetime): number {
  return Math.min(EXPIRY_WARNING_DAYS * DAY, (Math.max(1, earlyRenewalHours) * HOUR * 2) / 3);
}

const seconds = (milliseconds: number): number => Math.round(milliseconds / SECOND);
const leftUntil = (end: string): string => `vector(${seconds(Date.parse(end))}) - time()`;
const ENDS_IN = "{{ if gt $value 0.0 }}ends in {{ $value | humanizeDuration }}{{ else }}has expired{{ end }}";

/** An AlertmanagerConfig takes only the alerts whose label `namespace` is its own, so every one has Linkerd's. */
export function alertRules(watched: Watched): AlertRule[] {
  return rulesFor(watched).map((rule) => ({ ...rule, labels: { ...rule.labels, namespace: watched.namespace } }));
}

function rulesFor(watched: Watched): AlertRule[] {
  const { roots, certificates, rotation } = watched;
  const rotate = "Nothing renews a root: rotate it.";
  return [
    ...Object.entries(roots).flatMap(([path, end]) =>
      ending("LinkerdRootExpiring", path, leftUntil(end), ROOT_NOTICE, rotate),
    ),
    ...certificates.flatMap(certificateRules),
    proxyRule(watched.proxyLifetime),
    ...webhookRules(watched.webhooks),
    ...watched.apiServices.map((name) => ({
      alert: "LinkerdApiServiceUnavailable",
      expr: `max by (name) (${METRICS.apiServiceDown}{name="${name}"}) > 0`,
      for: "10m",
      labels: { severity: "warning" },
      annotations: {
        summary: "The API server cannot reach {{ $labels.name }}",
        description: "No namespace can be deleted meanwhile. Check viz's tap pods.",
      },
    })),
    ...(["trustAnchors", "webhookAuthorities"] as const)
      .filter((set) => !rotation[set].done)
      .map((set) => ({
        alert: "LinkerdRotationStalled",
        // The rule exists only during a phase, so Prometheus' own timer measures that.
        expr: "vector(1)",
        for: STALLED_AFTER,
        labels: { severity: "warning", roots: set, phase: rotation[set].phase },
        annotations: {
          summary: `The rotation of ${set} has not moved for ${STALLED_AFTER}`,
          description: "`meshwright status` shows what holds it up, and `meshwright rotate` goes on with it.",
        },
      })),
  ];
}

/** A warning from `notice` before the end, and from an eighth of that a critical alert in its place. */
function ending(alert: string, certificate: string, left: string, notice: number, description: string): AlertRule[] {
  const urgent = seconds(notice / 8);
  return [
    { severity: "warning", expr: `(${left}) < ${seconds(notice)} >= ${urgent}` },
    { severity: "critical", expr: `(${left}) < ${urgent}` },
  ].map(({ severity, expr }) => ({
    alert,
    expr,
    for: "10m",
    labels: { severity, certificate },
    annotations: { summary: `Linkerd's ${certificate} ${ENDS_IN}`, description },
  }));
}

function certificateRules({ path, notice, source }: WatchedCertificate): AlertRule[] {
  const alert = path === "issuer" ? "LinkerdIssuerExpiring" : "LinkerdServingCertificateExpiring";
  const [left, fix] =
    "end" in source
      ? [leftUntil(source.end), "Run `pulumi up`, with a new certificate if you supply it."]
      : [
          managedLeft(source.managed, source.namespace),
          `cert-manager has not renewed it: describe the Certificate ${source.managed}.`,
        ];
  const reload = "The Secret is not renewed, or linkerd-identity has skipped the new issuer: read its log.";
  return [
    ...ending(alert, path, left, notice, fix),
    ...(path === "issuer"
      ? ending("LinkerdLoadedIssuerExpiring", path, `min(${METRICS.issuerLeft})`, notice, reload)
      : []),
  ];
}

/** A scrape that does not honour labels renames `namespace`. The value is 0 until the first issue. */
function managedLeft(name: string, namespace: string): string {
  const series = ["namespace", "exported_namespace"].map(
    (label) => `${METRICS.managedEnd}{name="${name}",${label}="${namespace}"}`,
  );
  return `max((${series.join(" or ")}) > 0) - time()`;
}

/** A proxy renews with 30% of its certificate's life left. */
function proxyRule(lifetime: number): AlertRule {
  const overdue = `((${METRICS.proxyEnd} or ${METRICS.proxyEndTo215}) > 0) - time() < ${seconds(lifetime / 4)}`;
  return {
    alert: "LinkerdProxyCertificateExpiring",
    expr: `label_replace(${overdue}, "workload_namespace", "$1", "namespace", "(.*)")`,
    for: "10m",
    labels: { severity: "critical" },
    annotations: {
      summary: `The certificate of the proxy in {{ $labels.workload_namespace }}/{{ $labels.pod }} ${ENDS_IN}`,
      description: "The proxy has failed to renew it. Read the logs of the proxy and of linkerd-identity.",
    },
  };
}

function webhookRules(webhooks: readonly string[]): AlertRule[] {
  const named = `name=~"${webhooks.map((name) => name.replaceAll(".", "[.]")).join("|")}"`;
  const opens = `${METRICS.webhookFailOpens}{${named}}`;
  const description = "Check that the control plane is ready, and run `meshwright status` for its certificates.";
  return [
    {
      alert: "LinkerdWebhookFailing",
      expr: `sum by (name) (rate(${METRICS.webhookRejections}{${named},error_type="calling_webhook_error"}[5m])) > 0`,
      // Longer than the window, since a roll of the control plane can drop a call.
      for: "10m",
      labels: { severity: "critical" },
      annotations: { summary: "The API server cannot call {{ $labels.name }}, and refuses requests", description },
    },
    {
      alert: "LinkerdWebhookSkipped",
      // One is enough, since that pod has no proxy. The series starts at the first, which `increase` would miss.
      expr: `sum by (name) (increase(${opens}[15m]) > 0 or (${opens} > 0 unless ${opens} offset 15m))`,
      labels: { severity: "warning" },
      annotations: {
        summary: "The API server could not call {{ $labels.name }}, and admitted a request without it",
        description,
      },
    },
  ];
}
