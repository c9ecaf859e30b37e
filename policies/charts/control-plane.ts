/** Whether a chart is Linkerd's control plane or holds it, and which values then reach it. */
import { isRecord } from "../../core/kubernetes/manifest";
import { parseVersion } from "../../core/linkerd/version";
import { at, type Fields, fieldsAt, textAt, UNKNOWN } from "../stack/unknown";
import type { LocalChart, Subchart } from "./local";
import { mentions } from "./other-tools";
import { isCompanionChart, isControlPlaneChart, OLD_CHART, signsIn, suggestsLinkerd } from "./signs";
import type { ChartUse } from "./use";
import { type Layer, NOT_KNOWN_YET, type Values, valuesOf } from "./values";
import { firstRelease, parseReference, releaseOfChart } from "./version";

export interface ControlPlane extends Values {
  /** The values that are not the defaults of a local chart. */
  readonly given: Fields;
  readonly release: string | undefined;
  /** Only the values suggest a control plane, so the chart may be another that is given the same values. */
  readonly isGuess: boolean;
}

/** Where the control plane's values stand among the chart's, and what is known of its chart. */
interface Found {
  readonly path: readonly string[];
  readonly chart?: Pick<LocalChart, "name" | "version" | "appVersion">;
  /** The chart's defaults are Linkerd's own, or have been read. */
  readonly hasKnownDefaults?: boolean;
}

/** `suspect`: something suggests Linkerd, and too little to judge it by. */
export function controlPlanesIn(use: ChartUse): ControlPlane[] | "suspect" {
  const { local, isFolder } = use;
  const parsed = parseReference(use.reference ?? "");
  const name = local?.name ?? parsed.name;
  const chart = local ?? { name, version: parsed.version ?? use.version, appVersion: use.appVersion };
  const defaults = local ? [{ values: local.defaults }] : [];
  const { values } = valuesOf([...defaults, ...use.layers]);
  const listed = local && subchartsOf(local, values, []);
  if (listed?.length) return listed.filter(({ isOn }) => isOn).map((found) => resolve(use, defaults, found));
  if (isCompanionChart(name)) return [];

  const nested = nestedIn(values, []);
  const isVendors = name.includes("enterprise");
  if (nested.length > 0) return nested.map((found) => resolve(use, defaults, isVendors ? { ...found, chart } : found));
  if (isControlPlaneChart(name) && !isFolder)
    return [resolve(use, defaults, { path: [], chart, hasKnownDefaults: true })];

  const ownName = use.subject.id.split("/").at(-1)!;
  // A folder's name does not settle what it holds, so the names around it count too.
  const labels =
    isFolder || !use.reference ? [use.reference ?? "", use.subject.id, textAt(use.namespace) ?? ""] : [name];
  if ([...labels, ownName].some(isCompanionChart)) return [];
  const isSuspected = labels.some(suggestsLinkerd) || /^linkerd2?(-control-plane)?$/.test(ownName);
  const signs = signsIn(values, isSuspected) + Number(isSuspected);
  if (signs < 2) return signs > 0 || use.madeWebhooks || hasSignsWithin(values) || mentions(values) ? "suspect" : [];
  const named = isControlPlaneChart(name) ? { name } : undefined;
  return [resolve(use, defaults, { path: [], chart: named, hasKnownDefaults: signsIn(local?.defaults) > 1 })];
}

function subchartsOf(chart: LocalChart, values: unknown, path: string[], top = values): (Found & { isOn: boolean })[] {
  return chart.subcharts.flatMap((subchart) => {
    const here = [...path, subchart.key];
    const isOn = isEnabled(subchart, values, top);
    const inner = subchartsOf(subchart, at(values, subchart.key), here, top);
    if (inner.length > 0) return inner.map((found) => ({ ...found, isOn: isOn && found.isOn }));
    return isControlPlaneChart(subchart.name) ? [{ path: here, chart: subchart, hasKnownDefaults: true, isOn }] : [];
  });
}

/** The first condition that is set decides, and otherwise the tags do. */
function isEnabled({ condition = "", tags }: Subchart, values: unknown, top: unknown): boolean {
  const isFlag = (value: unknown): boolean => typeof value === "boolean";
  const flag = condition
    .split(",")
    .map((one) => at(values, ...one.trim().split(".")))
    .find(isFlag);
  const tagged = tags.map((tag) => at(top, "tags", String(tag))).filter(isFlag);
  return flag === undefined ? tagged.length === 0 || tagged.includes(true) : flag === true;
}

const DEEPEST_KEY = 3;

function innerMaps(values: unknown): [string, Fields][] {
  return Object.entries(fieldsAt(values)).flatMap(([key, inner]): [string, Fields][] =>
    isRecord(inner) && key !== "global" && inner.enabled !== false && !isCompanionChart(key) ? [[key, inner]] : [],
  );
}

/** An umbrella chart that cannot be read shows its subchart only by the key of its values, or by what is under it. */
function nestedIn(values: unknown, path: readonly string[]): Found[] {
  const unknown = Object.keys(fieldsAt(values)).find((key) => isControlPlaneChart(key) && at(values, key) === UNKNOWN);
  if (unknown) return [{ path: [...path, unknown], chart: { name: unknown } }];
  if (path.length === DEEPEST_KEY) return [];
  return innerMaps(values).flatMap(([key, inner]): Found[] => {
    const here = [...path, key];
    const deeper = nestedIn(inner, here);
    if (deeper.length > 0) return deeper;
    if (isControlPlaneChart(key)) return [{ path: here, chart: { name: key } }];
    const isSuspected = suggestsLinkerd(key);
    return signsIn(inner, isSuspected) > 1 ? [{ path: here }] : [];
  });
}

function hasSignsWithin(values: unknown): boolean {
  return innerMaps(values).some(
    ([key, inner]) =>
      signsIn(inner) > 0 || (suggestsLinkerd(key) && inner.controllerReplicas !== undefined) || hasSignsWithin(inner),
  );
}

function resolve(use: ChartUse, defaults: readonly Layer[], { path, chart, hasKnownDefaults }: Found): ControlPlane {
  const below = hasKnownDefaults ? [] : [{ hidden: "the chart's own values.yaml" }];
  const isUpstream = hasKnownDefaults && path.length === 0 && chart !== undefined;
  const own = path.length === 0 ? (use.local?.appVersion ?? use.appVersion) : undefined;
  const ofChart = firstRelease(chart?.appVersion, own, releaseOfChart(chart?.version));
  const files = isUpstream ? chartFiles(ofChart, chart.name) : undefined;
  const given = at(valuesOf(use.layers).values, ...path);
  // One unknown can stand for all of a subchart's values, or of 2.9's, and the provider would leave it out.
  const isPending = given === UNKNOWN || at(given, "global") === UNKNOWN || (!given && use.omitsCertificates);
  const all = valuesOf(
    [...below, ...defaults, ...(isPending ? [{ hidden: NOT_KNOWN_YET }] : []), ...use.layers],
    files,
  );
  // Helm hands `global` down to every subchart.
  const global = { ...fieldsAt(all.values, ...path, "global"), ...fieldsAt(all.values, "global") };
  const values = { ...fieldsAt(all.values, ...path), global };
  const isGlobal = global.identityTrustAnchorsPEM !== undefined && at(values, "identityTrustAnchorsPEM") === undefined;
  const usual = chart?.name === OLD_CHART || (!chart && isGlobal) ? (isGlobal ? "2.9" : "2.11") : undefined;
  return {
    values,
    hidden: all.hidden,
    given: fieldsAt(given),
    release: firstRelease(textAt(values, "linkerdVersion"), ofChart, textAt(global, "linkerdVersion"), usual),
    isGuess: chart === undefined,
  };
}

/** The value files that Linkerd's chart has, as far as the rules read them. */
function chartFiles(release: string | undefined, name: string): Map<string, Fields> {
  const minor = parseVersion(release ?? "")?.minor ?? (name === OLD_CHART ? 11 : Infinity);
  const highAvailability = {
    controllerReplicas: 3,
    webhookFailurePolicy: "Fail",
    enablePodAntiAffinity: true,
    ...(minor >= 12 && { enablePodDisruptionBudget: true }),
    ...(minor >= 14 && { highAvailability: true }),
  };
  return new Map<string, Fields>([
    ["values.yaml", {}],
    ["values-ha.yaml", highAvailability],
  ]);
}
