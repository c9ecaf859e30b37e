/** A mesh's PrometheusRule. */
import * as pulumi from "@pulumi/pulumi";
import { alertRules, noticeFor, PROMETHEUS_RULE, type WatchedCertificate } from "../core/linkerd/alerts";
import { ISSUER_SECRET, PROXY_CERTIFICATE_HOURS } from "../core/linkerd/names";
import { serversOf } from "../core/linkerd/servers";
import { entryName } from "../core/linkerd/webhooks";
import { renewalNotice } from "../core/pki/lifetimes";
import { certificatesIn } from "../core/rotation/live";
import type { RotationStatus } from "../core/rotation/progress";
import { HOUR, parseGoDuration } from "../core/time";
import type { MeshSettings } from "./scope/args";
import { peek } from "./scope/inputs";
import type { Scope } from "./scope/scope";
import type { Placement } from "./targets/target";

/**
 * Alerts before a certificate ends, and when a webhook fails or a rotation stalls: the PrometheusRule `linkerd-alerts`
 * in Linkerd's namespace. Prometheus Operator must be installed already.
 *
 * @see docs/command.md
 */
export interface AlertsArgs {
  /** False removes the PrometheusRule. Default: true once `alerts` is given. */
  readonly enabled?: boolean;
  /** Labels for the PrometheusRule itself, so that your Prometheus' `ruleSelector` takes it. */
  readonly labels?: pulumi.Input<Record<string, pulumi.Input<string>>>;
}

interface Observed {
  readonly expiries: pulumi.Output<Record<string, string>>;
  readonly rotation: pulumi.Output<RotationStatus>;
}

export function declareAlerts(
  scope: Scope,
  settings: MeshSettings,
  { expiries, rotation }: Observed,
  at: Placement,
): void {
  const { namespace, alerts, commonLabels, controlPlane } = settings;
  const servers = serversOf(settings);
  scope.gate.declare("customKind", { ...PROMETHEUS_RULE, path: "alerts", provider: "Prometheus Operator" });

  const { identity } = controlPlane.values as { identity?: { issuer?: { issuanceLifetime?: unknown } } };
  const spec = pulumi.all([expiries, rotation]).apply(async ([ends, status]) => {
    const rules = alertRules({
      namespace,
      roots: Object.fromEntries(
        Object.entries(ends).filter(([path]) => /^(trustAnchors|webhookAuthorities)\./.test(path)),
      ),
      certificates: await certificatesOf(settings, ends),
      webhooks: servers.filter(({ kind }) => kind !== "APIService").map(entryName),
      apiServices: servers.filter(({ kind }) => kind === "APIService").map(({ configuration }) => configuration),
      proxyLifetime: parseGoDuration(identity?.issuer?.issuanceLifetime) ?? PROXY_CERTIFICATE_HOURS * HOUR,
      rotation: status,
    });
    return { groups: [{ name: "linkerd", rules }] };
  });
  const metadata = { name: "linkerd-alerts", namespace, labels: { ...commonLabels, ...alerts.labels } };
  scope.target.own({ ...PROMETHEUS_RULE, metadata, spec }, { ...at, stage: "alerts" });
}

function certificatesOf(settings: MeshSettings, ends: Record<string, string>): Promise<WatchedCertificate[]> {
  const { namespace, issuer, webhookCertificates, certManager } = settings;
  const all = [
    { path: "issuer", secret: { name: ISSUER_SECRET }, namespace, lifetime: issuer, given: issuer },
    ...serversOf(settings).map((server) => ({ ...server, lifetime: webhookCertificates })),
  ];
  return Promise.all(
    all.map(async ({ path, secret, namespace, lifetime, given }) => {
      const [supplied] = certificatesIn(await peek(given?.certPem));
      const source = certManager.enabled && !supplied ? { managed: secret.name, namespace } : { end: ends[path]! };
      return { path, source, notice: supplied ? renewalNotice(supplied) : noticeFor(lifetime) };
    }),
  );
}
