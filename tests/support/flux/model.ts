/** Flux's rules for applying Kustomizations, as a model. It takes the stages in a drawn order, as far as they let it. */
import assert from "node:assert/strict";
import * as YAML from "yaml";

const ID = ({ kind, metadata }) => `${kind} ${metadata.namespace ?? ""}/${metadata.name}`;
const VALIDATED = /(linkerd\.io|gateway\.networking\.k8s\.io)\//;

export class ModelCluster {
  /** By the stage that applied them. */
  applied = new Map();
  canStart = true;
  kinds = ["PrometheusRule"];

  get objects() {
    return [...this.applied.values()].flat();
  }

  isUp = (name) => this.canStart && this.objects.some((one) => one.kind === "Deployment" && one.metadata.name === name);
  isClosed = (service) =>
    this.objects.some(
      ({ webhooks }) => webhooks?.[0].failurePolicy === "Fail" && webhooks[0].clientConfig.service.name === service,
    );

  /** One failed dry run stops a whole Kustomization. Its own namespaces and CRDs come first. */
  accepts(objects) {
    const all = [...this.objects, ...objects];
    return objects.every(({ apiVersion, kind, metadata }) => {
      const isCustom =
        /\./.test(apiVersion) &&
        !/(^|\.)(apps|rbac\.authorization\.k8s\.io|admissionregistration\.k8s\.io|apiextensions\.k8s\.io|apiregistration\.k8s\.io)\//.test(
          apiVersion,
        );
      const isServed = !isCustom || this.kinds.includes(kind) || all.some(({ spec }) => spec?.names?.kind === kind);
      const hasHome = !metadata.namespace || all.some((one) => ID(one) === `Namespace /${metadata.namespace}`);
      const isRefused =
        VALIDATED.test(apiVersion) && this.isClosed("linkerd-policy-validator") && !this.isUp("linkerd-destination");
      return isServed && hasHome && !isRefused;
    });
  }

  /** Returns the stages that are not ready in the end. It fails as soon as a step would make the cluster refuse pods. */
  reconcile({ files }, pick) {
    const read = (file) => YAML.parse(files.get(file));
    const listed = (folder) => read(`${folder}/kustomization.yaml`).resources.map((file) => read(`${folder}/${file}`));
    const stageOf = ({ name }) => name.replace(/^export-/, "");
    const [ready, tried] = [new Set(["stages"]), new Set()];
    const isLocked = () => this.isClosed("linkerd-proxy-injector") && !this.isUp("linkerd-proxy-injector");
    for (;;) {
      const due = listed("flux").filter(
        ({ metadata, spec }) =>
          !tried.has(metadata.name) &&
          spec.dependsOn.every((one) => ready.has(stageOf(one))) &&
          this.accepts(listed(stageOf(metadata))),
      );
      if (due.length === 0)
        return listed("flux")
          .map(({ metadata }) => stageOf(metadata))
          .filter((one) => !ready.has(one))
          .sort();
      const { metadata, spec } = due[pick(due.length)];
      const [stage, wasLocked] = [stageOf(metadata), isLocked()];
      this.applied.set(stage, listed(stage));
      tried.add(metadata.name);
      assert.ok(wasLocked || !isLocked(), `pods are refused after ${stage}`);
      const awaited = spec.wait
        ? listed(stage)
            .filter(({ kind }) => kind === "Deployment")
            .map((one) => one.metadata)
        : (spec.healthChecks ?? []);
      if (awaited.every(({ name }) => this.isUp(name))) ready.add(stage);
    }
  }
}
