/** A healthy HA install of Linkerd as plain objects, with just what `linkerd check` and the packs look at. */
import * as YAML from "yaml";
import { fromBase64, toBase64 } from "../../core/kubernetes/manifest";
import { WEBHOOKS } from "../../core/linkerd/catalogue";
import * as names from "../../core/linkerd/names";
import { linkerdVersion } from "../../core/linkerd/version";
import { dnsName, secretOf, webhookConfiguration } from "../../core/linkerd/webhooks";
import { SANDBOX_CHART_VALUES } from "../../sandbox/cluster/network";
import * as pki from "./pki";

export const EDGE = "edge-26.8.3";
export const STABLE = "stable-2.14.10";
export const EXEMPT = { [names.EXEMPTION_LABEL]: names.EXEMPTION_VALUE };

const API_VERSIONS = { Deployment: "apps/v1", PodDisruptionBudget: "policy/v1" };

export class TestInstall {
  objects = [];
  values;
  anchor;
  webhookCa;

  private constructor(
    readonly version,
    readonly namespace,
  ) {}

  static async create(version = EDGE, namespace = "linkerd") {
    const install = new TestInstall(version, namespace);
    await install.build();
    return install;
  }

  private async build() {
    const { namespace } = this;
    this.values = {
      ...SANDBOX_CHART_VALUES,
      linkerdVersion: this.version,
      highAvailability: true,
      disableHeartBeat: true,
      identity: { issuer: { scheme: "kubernetes.io/tls" } },
    };
    this.objects.push(
      { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace, labels: { ...EXEMPT } } },
      { apiVersion: "v1", kind: "Namespace", metadata: { name: "kube-system", labels: { ...EXEMPT } }, patch: true },
    );
    this.add("ConfigMap", names.LINKERD_CONFIG_MAP, { data: {} });
    this.add("ConfigMap", names.TRUST_ROOTS_CONFIG_MAP, { data: {} });
    this.add("Secret", names.ISSUER_SECRET, { data: {} });
    await this.reroot();
    names.CONTROL_PLANE_DEPLOYMENTS.forEach((name) => this.addWorkload(name));

    this.webhookCa = await pki.root();
    const context = { namespace, version: linkerdVersion(this.version), highAvailability: true };
    for (const webhook of WEBHOOKS) {
      this.add("Secret", secretOf(webhook, context.version).name, { data: {} });
      await this.serve(webhook);
      this.objects.push(webhookConfiguration(webhook, context, {}, this.webhookCa.certPem));
    }
  }

  private addWorkload(name) {
    const matchLabels = { [names.COMPONENT_LABEL]: name.replace("linkerd-", "") };
    const podAffinityTerm = { labelSelector: { matchLabels }, topologyKey: "kubernetes.io/hostname" };
    const template = {
      metadata: {
        labels: { ...matchLabels, [names.CONTROL_PLANE_NS_LABEL]: this.namespace },
      },
      spec: {
        containers: [{ name: names.PROXY_CONTAINER, image: `proxy:${this.version}` }],
        affinity: {
          podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, podAffinityTerm }] },
        },
      },
    };
    this.add("Deployment", name, { spec: { replicas: 2, selector: { matchLabels }, template } });
    this.add("PodDisruptionBudget", name, { spec: { maxUnavailable: 1, selector: { matchLabels } } });
  }

  add(kind, name, fields) {
    const metadata = { name, namespace: this.namespace };
    this.objects.push({ apiVersion: API_VERSIONS[kind] ?? "v1", kind, metadata, ...fields });
  }

  find(kind, name) {
    const found = this.objects.find((object) => object.kind === kind && object.metadata.name === name);
    if (!found) throw new Error(`The install has no ${kind} ${name}.`);
    return found;
  }

  remove(...objects) {
    this.objects = this.objects.filter((object) => !objects.includes(object));
  }

  get kubeSystem() {
    return this.find("Namespace", "kube-system");
  }

  get issuerSecret() {
    return this.find("Secret", names.ISSUER_SECRET);
  }

  get trustRoots() {
    return this.find("ConfigMap", names.TRUST_ROOTS_CONFIG_MAP).data;
  }

  secret(webhook) {
    return this.find("Secret", `${webhook.service}-k8s-tls`);
  }

  configuration(webhook) {
    return this.find(webhook.kind, webhook.configuration);
  }

  entry(webhook) {
    return this.configuration(webhook).webhooks[0];
  }

  /** Rewrites the text under one key of a Secret. */
  edit(secret, key, change) {
    secret.data[key] = toBase64(change(fromBase64(secret.data[key] ?? "")));
  }

  /** Sets every copy of the trust bundle. */
  trust(...pems) {
    const bundle = pems.join("");
    this.values.identityTrustAnchorsPEM = this.trustRoots[names.TRUST_ROOTS_KEY] = bundle;
    this.issuerSecret.data[names.CA_KEY] = toBase64(bundle);
  }

  /** Replaces the anchor, and the issuer under it. */
  async reroot(options = {}) {
    this.anchor = await pki.root(options);
    this.trust(this.anchor.certPem);
    await this.issue();
  }

  async issue(options = {}, chain = []) {
    fill(this.issuerSecret, await pki.issuer(chain[0] ?? this.anchor, options), chain);
  }

  async serve(webhook, options = {}, chain = []) {
    const host = dnsName(webhook, this.namespace);
    fill(this.secret(webhook), await pki.serving(chain[0] ?? this.webhookCa, host, options), chain);
  }

  setCaBundle(webhook, ...pems) {
    this.entry(webhook).clientConfig.caBundle = toBase64(pems.join(""));
  }

  /** Moves a Secret's pair to the keys of the scheme `linkerd.io/tls`. */
  useLegacyKeys(secret) {
    secret.data = { "crt.pem": secret.data["tls.crt"], "key.pem": secret.data["tls.key"] };
  }

  /** The objects, with `patch: true` on those that are only patched. */
  manifests() {
    return this.objects.map((object) =>
      object.metadata.name === names.LINKERD_CONFIG_MAP
        ? { ...object, data: { values: YAML.stringify(this.values), ...object.data } }
        : object,
    );
  }
}

function fill(secret, { certPem, privateKeyPem }, chain) {
  secret.data["tls.crt"] = toBase64([certPem, ...chain.map((parent) => parent.certPem)].join(""));
  secret.data["tls.key"] = toBase64(privateKeyPem);
}

/** The type token of the resource that declares an object. */
export function tokenOf({ apiVersion, kind, patch = false }) {
  return `kubernetes:${apiVersion === "v1" ? "core/v1" : apiVersion}:${kind}${patch ? "Patch" : ""}`;
}
