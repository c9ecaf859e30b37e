/** The chart values that a running install has and that some settings would change. `meshwright adopt` prints them, and a guard demands them. */
import type { Settings } from "../args/defaults";
import type { Manifest } from "../kubernetes/manifest";
import { HIGH_AVAILABILITY, OWNED_VALUES } from "../linkerd/chart-values";
import { REPAIR_CONTAINER } from "../linkerd/cni-plugin";
import { type ExtensionId, EXTENSIONS, extensionValues, ownedValuesOf } from "../linkerd/extensions";
import { CONTROL_PLANE_DEPLOYMENTS } from "../linkerd/names";
import { chartDefaults } from "../linkerd/values/defaults";
import {
  fromLeaves,
  isSameValue,
  isUnset,
  type Leaf,
  leavesOf,
  mergeValues,
  type Values,
} from "../linkerd/values/tree";
import { valueAt } from "../overlay/paths";
import { configuredValues } from "../rotation/live";
import type { RunningChart } from "./running";

export interface ValueChange {
  readonly path: readonly string[];
  /** The value that keeps the setting. */
  readonly running: unknown;
  readonly wanted: unknown;
}

/** What Linkerd's CLI notes among the values, and one map that only feeds YAML anchors. */
const NO_SETTING = /^(cliVersion|proxyContainerName|controllerResources|linkerdVersion|stage|configs|partials)\b/;
const IMAGE_VERSION = /(\.image\.version|ImageVersion)$/;

/** For each extension, the value behind each Deployment's replicas. The first also shows high availability. */
const REPLICAS: Readonly<Record<ExtensionId, Readonly<Record<string, string>>>> = {
  cni: {},
  viz: { tap: "tap", "metrics-api": "metricsAPI", "tap-injector": "tapInjector", web: "dashboard" },
  multicluster: { "linkerd-gateway": "gateway", "linkerd-local-service-mirror": "localServiceMirror" },
};

const replicasOf = (workload: Manifest): number => valueAt(workload, "spec", "replicas") as number;
const repairs = (workload: Manifest): boolean =>
  (valueAt(workload, "spec", "template", "spec", "containers") as { name: string }[] | undefined)?.some(
    ({ name }) => name === REPAIR_CONTAINER,
  ) === true;
const isUnder = (path: readonly string[], parents: object): boolean =>
  Object.keys(parents).some((parent) => `${path.join(".")}.`.startsWith(`${parent}.`));

/** `ours` are the values that the settings add to the chart's. Any other that `running` lacks is at its default there too. */
function changes(running: Values, wanted: Values, ours: Values, owned: object): ValueChange[] {
  const absent = leavesOf(ours).filter(([path]) => (valueAt(running, ...path) ?? null) === null);
  const cleared = absent.map(([path, value]): Leaf => [path, value === true ? false : Array.isArray(value) ? [] : ""]);
  return [...leavesOf(running), ...cleared]
    .filter(([path, value]) => value !== null && !NO_SETTING.test(path[0]!) && !isUnder(path, owned))
    .map(([path, value]) => ({ path, running: value, wanted: valueAt(wanted, ...path) }))
    .filter((change) => !isSameValue(change.running, change.wanted));
}

/** The values in `linkerd-config`, with the replicas that really run. */
export function runningValues({ sign, workloads }: RunningChart): Values {
  const values = configuredValues(sign);
  // Linkerd's CLI spells out the release as an image's version, which would hold that image back in an upgrade.
  const leaves = leavesOf(values).map(([path, value]): Leaf => {
    return [path, IMAGE_VERSION.test(path.join(".")) && value === values.linkerdVersion ? "" : value];
  });
  const replicas = workloads
    .filter(({ metadata }) => CONTROL_PLANE_DEPLOYMENTS.some((name) => name === metadata.name))
    .map(replicasOf);
  return { ...fromLeaves(leaves), ...(replicas.length > 0 && { controllerReplicas: Math.max(...replicas) }) };
}

/** `wanted` are all the values that the chart would get, its own included. */
export function controlPlaneChanges(chart: RunningChart, settings: Settings, wanted: Values): ValueChange[] {
  const running = runningValues(chart);
  const [was, willBe] = [running, settings].map(({ highAvailability }) => (highAvailability ? HIGH_AVAILABILITY : {}));
  const usual = mergeValues(chart.record?.defaults ?? chartDefaults(settings.version), was!);
  // Switching high availability states its values, where the install has not set them otherwise.
  const isSwitched = ({ path, running: value }: ValueChange): boolean =>
    was !== willBe && settings.stated.includes("highAvailability") && isSameValue(value, valueAt(usual, ...path));
  const isSame = !running.highAvailability === !settings.highAvailability;
  return changes(running, wanted, willBe!, OWNED_VALUES).filter(
    (change) =>
      !(change.path[0] === "heartbeatSchedule" && isUnset(change.running)) &&
      !isImageOf(change.path, settings) &&
      !(!isSame && valueAt(HIGH_AVAILABILITY, ...change.path) !== undefined && isSwitched(change)),
  );
}

function isImageOf(path: readonly string[], { images }: Settings): boolean {
  const text = path.join(".");
  if (text === "imagePullSecrets") return images.pullSecrets !== undefined;
  return images.registry !== undefined && /(image\.(name|registry)|Image|Registry)$/.test(text);
}

export function extensionChanges(
  id: ExtensionId,
  { record, workloads }: RunningChart,
  settings: Settings,
): ValueChange[] {
  const named = Object.entries(REPLICAS[id]).flatMap(([name, key]) =>
    workloads.filter(({ metadata }) => metadata.name === name).map((workload) => ({ key, workload })),
  );
  const replicas = (count: (workload: Manifest) => number): Values =>
    fromLeaves(named.map(({ key, workload }) => [[key, "replicas"], count(workload)]));
  const isSpread = valueAt(named[0]?.workload, "spec", "template", "spec", "affinity", "podAntiAffinity");
  const guessed = !record?.defaults && isSpread ? EXTENSIONS[id].highAvailability : undefined;
  const defaults = mergeValues(
    replicas(() => 1),
    record?.defaults ?? {},
  );
  const seen = { ...replicas(replicasOf), ...(workloads.some(repairs) && { repairController: { enabled: true } }) };
  const running = [guessed ?? {}, record?.given ?? {}, seen].reduce(mergeValues, defaults);
  const ours = extensionValues(id, settings);
  const { shared } = EXTENSIONS[id];
  const owned = Object.fromEntries(
    Object.keys(ownedValuesOf(id, settings))
      .map((path) => [path, !shared[path]])
      .filter(([, is]) => is),
  );
  // Where the install left a shared value alone, the control plane's has been in force for its pods.
  const isLeftAlone = (path: readonly string[]): boolean =>
    isUnder(path, shared) && valueAt(record?.given, ...path) === undefined;
  return changes(running, mergeValues(defaults, ours), ours, owned).filter(
    ({ path }) => !isLeftAlone(path) && !isImageOf(path, settings),
  );
}
