import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { alertRules } from "../../core/linkerd/alerts";
import { DAY, HOUR, rfc3339 } from "../../core/time";
import { tool } from "./support";

/** promtool's clock starts at the epoch. */
const inDays = (days) => rfc3339(new Date(days * DAY));
const INJECTOR = "linkerd-proxy-injector.linkerd.io";
const STEADY = { done: true, phase: "steady", blockers: [] };
const dated = (path, days) => ({ path, notice: 60 * DAY, source: { end: inDays(days) } });
const managed = {
  path: "issuer",
  notice: 16 * HOUR,
  source: { managed: "linkerd-identity-issuer", namespace: "linkerd" },
};

const HEALTHY = {
  namespace: "linkerd",
  roots: { "trustAnchors.initial": inDays(3650) },
  certificates: [dated("issuer", 90), dated("webhookCertificates.proxyInjector", 90)],
  webhooks: [INJECTOR],
  apiServices: ["v1alpha1.tap.linkerd.io"],
  proxyLifetime: 24 * HOUR,
  rotation: { trustAnchors: STEADY, webhookAuthorities: STEADY },
};
const rejections = (type, name = INJECTOR) =>
  `apiserver_admission_webhook_rejection_count{name="${name}",error_type="${type}"}`;
const FAIL_OPENS = `apiserver_admission_webhook_fail_open_count{name="${INJECTOR}"}`;
const TAP_DOWN = 'aggregator_unavailable_apiservice{name="v1alpha1.tap.linkerd.io"}';
const managedEnd = (labels) =>
  `certmanager_certificate_expiration_timestamp_seconds{name="linkerd-identity-issuer",${labels}}`;
const hours = (amount) => `${amount * 3600}x60`;
const adding = {
  rotation: { trustAnchors: { done: false, phase: "added", blockers: [] }, webhookAuthorities: STEADY },
};

/** Each is a change to the mesh, the series of its first hour by the minute, and what fires at a time. */
const CASES = {
  "a healthy mesh, with one dropped call, denials, and other webhooks' faults": [
    {},
    {
      issuer_cert_ttl_seconds: hours(90 * 24),
      // Just before a renewal, and before a first certificate.
      'control_identity_cert_expiration_timestamp_seconds{pod="a"}': hours(7.8),
      'identity_cert_expiration_timestamp_seconds{pod="b"}': hours(0),
      [rejections("calling_webhook_error")]: "1x20 2x40",
      [rejections("no_error")]: "0+5x60",
      [rejections("calling_webhook_error", "other.example.test")]: "0+5x60",
      [FAIL_OPENS]: "3x60",
      [TAP_DOWN]: "0x20 1x3 0x35",
    },
    { "26m": [], "30m": [], "35m": [] },
  ],
  "a root near its end": [
    { roots: { "trustAnchors.initial": inDays(80) } },
    {},
    { "30m": ["LinkerdRootExpiring warning"] },
  ],
  "an expired root": [
    { roots: { "trustAnchors.initial": inDays(0) } },
    {},
    { "30m": ["LinkerdRootExpiring critical"] },
  ],
  "an issuer that no update has renewed": [
    { certificates: [dated("issuer", 59)] },
    {},
    { "30m": ["LinkerdIssuerExpiring warning"] },
  ],
  "a serving certificate in its last week": [
    { certificates: [dated("webhookCertificates.spValidator", 5)] },
    {},
    { "30m": ["LinkerdServingCertificateExpiring critical"] },
  ],
  "a renewed issuer that was never loaded": [
    {},
    { issuer_cert_ttl_seconds: hours(48) },
    { "30m": ["LinkerdLoadedIssuerExpiring critical"] },
  ],
  "a two-day issuer that cert-manager renews, or has yet to issue": [
    { certificates: [managed] },
    { [managedEnd('namespace="linkerd"')]: "0x20 90000x40", [managedEnd('namespace="other"')]: hours(1) },
    { "15m": [], "50m": [] },
  ],
  "one that it fails to renew": [
    { certificates: [managed] },
    { [managedEnd('namespace="cert-manager",exported_namespace="linkerd"')]: hours(10) },
    { "30m": ["LinkerdIssuerExpiring warning"] },
  ],
  "a proxy that has not renewed": [
    {},
    { control_identity_cert_expiration_timestamp_seconds: hours(6) },
    { "30m": ["LinkerdProxyCertificateExpiring critical"] },
  ],
  "the same up to 2.15": [
    {},
    { identity_cert_expiration_timestamp_seconds: hours(6) },
    { "30m": ["LinkerdProxyCertificateExpiring critical"] },
  ],
  "a webhook that cannot be called": [
    {},
    { [rejections("calling_webhook_error")]: "0+2x60" },
    { "30m": ["LinkerdWebhookFailing critical"] },
  ],
  "the first pod that gets past the injector": [
    {},
    { [FAIL_OPENS]: "_x20 1x40" },
    { "25m": ["LinkerdWebhookSkipped warning"], "50m": [] },
  ],
  "a tap that is down": [{}, { [TAP_DOWN]: "1x60" }, { "30m": ["LinkerdApiServiceUnavailable warning"] }],
  "a later one": [{}, { [FAIL_OPENS]: "1x20 2x40" }, { "25m": ["LinkerdWebhookSkipped warning"], "50m": [] }],
  "a rotation that stays in one phase": [adding, {}, { "2d": [], "3d1h": ["LinkerdRotationStalled warning"] }],
};

describe("the alerts, under promtool", () => {
  let promtool, folder;
  before(async function () {
    this.timeout(0);
    promtool = await tool("promtool");
    folder = fs.mkdtempSync(path.join(os.tmpdir(), "linkerd-alerts-"));
  });
  after(() => fs.rmSync(folder, { recursive: true, force: true }));

  function run(change, series, test) {
    const rules = alertRules({ ...HEALTHY, ...change });
    const input_series = Object.entries(series).map(([name, values]) => ({ series: name, values }));
    const files = {
      "rules.yaml": { groups: [{ name: "linkerd", rules }] },
      "test.yaml": {
        rule_files: ["rules.yaml"],
        evaluation_interval: change === adding ? "1h" : "1m",
        tests: [{ interval: "1m", input_series, ...test }],
      },
    };
    for (const [name, content] of Object.entries(files))
      fs.writeFileSync(path.join(folder, name), JSON.stringify(content));
    const { status, stdout, stderr } = spawnSync(promtool, ["test", "rules", "test.yaml"], {
      cwd: folder,
      encoding: "utf8",
    });
    assert.equal(status, 0, stdout + stderr);
  }

  for (const [title, [change, series, firing]] of Object.entries(CASES)) {
    it(`${Object.values(firing).flat().length > 0 ? "fire" : "are quiet"} for ${title}`, () => {
      const expr = 'count by (alertname, severity, namespace) (ALERTS{alertstate="firing"})';
      const sample = (alert) => ({
        labels: `{namespace="linkerd",alertname="${alert.replace(" ", '",severity="')}"}`,
        value: 1,
      });
      const tests = Object.entries(firing).map(([eval_time, alerts]) => ({
        expr,
        eval_time,
        exp_samples: alerts.map(sample),
      }));
      run(change, series, { promql_expr_test: tests });
    });
  }

  it("each have such a case", () => {
    const fired = Object.values(CASES).flatMap(([, , firing]) => Object.values(firing).flat());
    const names = (all) => [...new Set(all)].sort();
    assert.deepEqual(
      names(fired.map((alert) => alert.split(" ")[0])),
      names(alertRules({ ...HEALTHY, ...adding }).map(({ alert }) => alert)),
    );
  });

  it("keep apart two pods of one name, and say where each is", () => {
    const homes = ["shop", "bank"];
    const series = homes.map((home) => [
      `identity_cert_expiration_timestamp_seconds{namespace="${home}",pod="db-0"}`,
      hours(2),
    ]);
    const exp_alerts = homes.map((home) => ({
      exp_labels: { namespace: "linkerd", workload_namespace: home, pod: "db-0", severity: "critical" },
      exp_annotations: {
        summary: `The certificate of the proxy in ${home}/db-0 ends in 1h 0m 0s`,
        description: "The proxy has failed to renew it. Read the logs of the proxy and of linkerd-identity.",
      },
    }));
    const test = { eval_time: "1h", alertname: "LinkerdProxyCertificateExpiring", exp_alerts };
    run({}, Object.fromEntries(series), { alert_rule_test: [test] });
  });

  it("say which certificate it is, and how long it has", () => {
    const alert = {
      exp_labels: { namespace: "linkerd", severity: "warning", certificate: "trustAnchors.initial" },
      exp_annotations: {
        summary: "Linkerd's trustAnchors.initial ends in 79d 23h 0m 0s",
        description: "Nothing renews a root: rotate it.",
      },
    };
    const test = { eval_time: "1h", alertname: "LinkerdRootExpiring", exp_alerts: [alert] };
    run(CASES["a root near its end"][0], {}, { alert_rule_test: [test] });
  });
});
