import type { ClusterReader } from "../cluster/cluster";
import { readConfig } from "../cluster/rotation";
import { extensionSign, readRunning } from "../cluster/running";
import { changedFields } from "../core/adoption/objects";
import { commandsToRelease, TAKE_OUT_OF_GIT } from "../core/adoption/reconcilers";
import type { Running, RunningChart } from "../core/adoption/running";
import { addedExclusions, keepingLifetime, keepingWebhook } from "../core/adoption/settings";
import { controlPlaneChanges, extensionChanges, type ValueChange } from "../core/adoption/values";
import type { Settings } from "../core/args/defaults";
import { coreRef, describeObject, isRecord, type Manifest } from "../core/kubernetes/manifest";
import { isOwnedBy } from "../core/kubernetes/ownership";
import { WEBHOOKS } from "../core/linkerd/catalogue";
import { webhookEntries } from "../core/linkerd/chart-values";
import { argOf, EXTENSIONS } from "../core/linkerd/extensions";
import { ISSUER_SECRET, LINKERD_CONFIG_MAP } from "../core/linkerd/names";
import type { Values } from "../core/linkerd/values/tree";
import { configurationRef, defaultFailurePolicy, possibleSecrets } from "../core/linkerd/webhooks";
import { valueAt } from "../core/overlay/paths";
import { type Problem, quote, when } from "../core/problems";
import { configuredValues } from "../core/rotation/live";
import type { Declarations } from "./declarations";
import { type Evidence, type Finding, type Guard, warnIf } from "./guard";

const LONGEST_VALUE = 300;
const KEEP =
  "To keep it, give this arg what runs; to change it, give the new value. `meshwright adopt` prints such args.";

export const adoption: Guard<"adoption"> = {
  name: "adoption",
  refuses:
    "An adoption that would change a value, replicas, a failure policy, a selector or a lifetime that the args do not state, or that Flux or Argo CD would undo.",
  about: "adoption",
  reads: () => ["values", "namespace", "linkerdVersion", "highAvailability", ...WEBHOOKS.map(({ id }) => id)],
  async judge(settings, evidence) {
    const [cluster, ownerId] = await Promise.all([evidence.cluster(), evidence.ownerId()]);
    const isForeign = (live: Manifest | undefined): boolean => !!live && !isOwnedBy(live, ownerId);
    const { namespace } = settings;
    const secrets = [ISSUER_SECRET, possibleSecrets(WEBHOOKS[0]!)[0].name].map((name) =>
      coreRef("Secret", name, namespace),
    );
    const signs = [
      ...secrets,
      coreRef("ConfigMap", LINKERD_CONFIG_MAP, namespace),
      ...WEBHOOKS.map(configurationRef),
      ...evidence.declared("extension").map(({ id }) => extensionSign(id)),
    ];
    const foreign = (await Promise.all(signs.map((ref) => cluster.get(ref)))).map(isForeign);
    if (!foreign.includes(true)) return [];

    const running = await readRunning(cluster, namespace);
    const isNew = (chart: RunningChart | undefined): chart is RunningChart => isForeign(chart?.sign);
    const { controlPlane } = running;
    const ofCharts = [
      ...evidence
        .declared("charts")
        .map((charts) => (isNew(controlPlane) ? ofControlPlane(controlPlane, charts, evidence) : [])),
      ...evidence.declared("extension").map((extension) => {
        const chart = running.extensions[extension.id];
        return isNew(chart) ? ofExtension(chart, extension, cluster) : [];
      }),
    ];
    const webhooks = running.webhooks.filter(({ configuration }) => isForeign(configuration));
    const [isIssuerNew, isServingNew] = foreign;
    const kinds = evidence.declared("trust").map(({ kind }) => kind);
    return withSummary([
      ...(await Promise.all(ofCharts)).flat(),
      ...(settings.alone ? [] : await ofWebhooks(webhooks, settings, evidence)),
      ...(isIssuerNew && kinds.includes("trustAnchors") ? ofLifetime("issuer", running, settings) : []),
      ...(isServingNew && kinds.includes("webhookAuthorities") && !settings.alone
        ? ofLifetime("webhookCertificates", running, settings)
        : []),
    ]);
  },
};

/** Each refusal takes several lines, and a CI log often shows only the first. */
function withSummary(findings: Finding[]): Finding[] {
  const paths = findings.flatMap((one) => ("path" in one && one.message.endsWith(KEEP) ? one.path : []));
  return [...warnIf(paths.length > 1, `Adoption would change ${paths.join(", ")}.`), ...findings];
}

function shown(value: unknown): string {
  const text = typeof value === "object" ? JSON.stringify(value) : "";
  return text && text.length <= LONGEST_VALUE && !text.includes("-----") ? text : quote(value ?? "");
}

const unasked = (path: string, running: unknown, wanted: unknown): Problem => ({
  path,
  message: `runs as ${shown(running)}, and would become ${shown(wanted)} unasked. ${KEEP}`,
});

/** A value is stated if the args give it, or replace a map above it. */
function unstated(changes: readonly ValueChange[], given: Values): ValueChange[] {
  const isGiven = (path: readonly string[]): boolean =>
    path.some((_, index) => {
      const value = valueAt(given, ...path.slice(0, index + 1));
      return value !== undefined && (!isRecord(value) || index === path.length - 1);
    });
  return changes.filter(({ path }) => !isGiven(path));
}

function ofTakeover({ reconcilers, workloads }: RunningChart): Finding[] {
  const stillApplied = reconcilers.map((one) => ({
    path: describeObject(one),
    message: `still applies this install, and would undo the adoption. ${TAKE_OUT_OF_GIT} Stop it:\n${commandsToRelease(one).join("\n")}`,
  }));
  const rolling = `Adoption may roll the pods of ${workloads.map(describeObject).join(", ")}. It restarts no other pod.`;
  return [...stillApplied, ...warnIf(workloads.length > 0 && reconcilers.length === 0, rolling)];
}

async function ofControlPlane(
  chart: RunningChart,
  charts: Declarations["charts"],
  evidence: Evidence,
): Promise<Finding[]> {
  const { settings } = charts;
  const rendered = await charts.renderControlPlane();
  const wanted = configuredValues(rendered.find(({ metadata }) => metadata.name === LINKERD_CONFIG_MAP));
  const running = configuredValues(chart.sign);
  const arg = evidence.declared("mesh").length > 0 ? "controlPlane.values" : "values";
  const isOtherRelease = running.linkerdVersion !== wanted.linkerdVersion;
  if (isOtherRelease && !settings.stated.includes("linkerdVersion") && !settings.controlPlane.values.linkerdVersion)
    return [unasked("linkerdVersion", running.linkerdVersion, wanted.linkerdVersion)];
  if (running.highAvailability === true && !settings.stated.includes("highAvailability"))
    return [unasked("highAvailability", true, false)];
  const changes = unstated(controlPlaneChanges(chart, settings, wanted), settings.controlPlane.values);
  return [
    ...changes.map((one) => unasked(`${arg}.${one.path.join(".")}`, one.running, one.wanted)),
    ...ofTakeover(chart),
  ];
}

async function ofExtension(
  chart: RunningChart,
  { id, settings, render }: Declarations["extension"],
  cluster: ClusterReader,
): Promise<Finding[]> {
  const arg = argOf(settings, id, "values");
  const sharedArg = settings.alone ? "controlPlaneValues" : "controlPlane.values";
  const problems = unstated(extensionChanges(id, chart, settings), settings.extensions[id].values).flatMap(
    ({ path, running, wanted }) => {
      const shared = EXTENSIONS[id].shared[path.join(".")];
      if (!shared) return unasked(`${arg}.${path.join(".")}`, running, wanted);
      const isStated = valueAt(settings.controlPlane.values, ...shared.split(".")) !== undefined;
      return isStated ? [] : unasked(`${sharedArg}.${shared}`, running, wanted);
    },
  );
  if (problems.length > 0 || chart.record?.defaults) return [...problems, ...ofTakeover(chart)];

  const differing = (await render()).map(async (wanted) => {
    const live = await cluster.get(wanted);
    const fields = live ? changedFields(live, wanted) : [];
    const fix = `Give the values that it was installed with in ${arg}, and change them once it is adopted.`;
    return when(
      fields.length > 0,
      describeObject(wanted),
      `would get another ${fields.join(", ")}, and Helm has no record of its values. ${fix}`,
    );
  });
  return [...(await Promise.all(differing)).flat(), ...ofTakeover(chart)];
}

async function ofWebhooks(webhooks: Running["webhooks"], settings: Settings, evidence: Evidence): Promise<Finding[]> {
  const isMesh = evidence.declared("mesh").length > 0;
  if (!(isMesh ? settings.webhooks.enabled : evidence.declared("webhooks").length > 0)) return [];
  const wasHighlyAvailable =
    configuredValues(await readConfig(await evidence.cluster(), settings.namespace)).highAvailability === true;
  const isSwitched = settings.stated.includes("highAvailability") && wasHighlyAvailable !== settings.highAvailability;
  return webhookEntries(settings).flatMap(([{ id }, wanted]) =>
    webhooks
      .filter(({ webhook }) => webhook.id === id)
      .flatMap(({ entry, configuration }) => {
        const isStated = (field: string, value: unknown): boolean =>
          valueAt(settings.webhooks[id], field) !== undefined ||
          (field === "failurePolicy" && isSwitched && value === defaultFailurePolicy(wasHighlyAvailable));
        const problems = Object.entries(keepingWebhook(entry, wanted))
          .filter(([field, value]) => !isStated(field, value))
          .map(([field, value]) =>
            unasked(
              `${isMesh ? "webhooks." : ""}${id}.${field}`,
              value,
              field.endsWith("Selector") ? {} : valueAt(wanted, field),
            ),
          );
        const added = addedExclusions(entry, wanted);
        const warning = `${describeObject(configuration)} gains exclusions that let the cluster recover: ${added.join("; ")}.`;
        return [...problems, ...warnIf(added.length > 0, warning)];
      }),
  );
}

function ofLifetime(arg: "issuer" | "webhookCertificates", running: Running, settings: Settings): Problem[] {
  const { issuer, webhookCertificates } = settings;
  if (arg === "issuer" ? issuer.certPem || issuer.fromCluster : webhookCertificates.proxyInjector) return [];
  const kept = keepingLifetime(arg === "issuer" ? running.issuer : running.serving[0]!, settings[arg]);
  return Object.entries(kept)
    .filter(([field]) => !settings.stated.includes(`${arg}.${field}`))
    .map(([field, hours]) => unasked(`${arg}.${field}`, hours, valueAt(settings[arg], field)));
}
