import { changeImage, type ImageOverride } from "../overlay/images";
import { copyOf, objectsAt, valueAt } from "../overlay/paths";
import type { LinkerdVersion } from "./version";

/** One of the chart's images: its default repository, and the values that set its repository and its tag. */
interface ChartImage {
  readonly repository: string;
  readonly parents: readonly string[];
  readonly nameKey: string;
  readonly versionKey: string;
  /** The milestone by which another image had taken over its job. */
  readonly goneBy?: number;
}

const REGISTRY = "cr.l5d.io/linkerd";

function section(name: string, key: string, goneBy?: number): ChartImage {
  return { repository: `${REGISTRY}/${name}`, parents: [key, "image"], nameKey: "name", versionKey: "version", goneBy };
}

const CHART_IMAGES: readonly ChartImage[] = [
  {
    repository: `${REGISTRY}/controller`,
    parents: [],
    nameKey: "controllerImage",
    versionKey: "controllerImageVersion",
  },
  section("proxy", "proxy"),
  section("debug", "debugContainer"),
  section("proxy-init", "proxyInit", 20),
  section("policy-controller", "policyController", 20),
];

export interface ChartImageValues {
  readonly values: Record<string, unknown>;
  /** The overrides that name one of Linkerd's images. */
  readonly matched: readonly ImageOverride[];
}

/**
 * The control plane chart's `values` with the overrides in them. Changing the rendered Deployments would not do: the
 * injector takes the proxy's image from these values. An override names an image as `values` has it, if that sets one.
 */
export function withImageValues(
  values: Readonly<Record<string, unknown>>,
  overrides: readonly ImageOverride[],
  version: LinkerdVersion,
): ChartImageValues {
  const result = copyOf(values);
  const matched: ImageOverride[] = [];
  for (const { repository, parents, nameKey, versionKey, goneBy = Infinity } of CHART_IMAGES) {
    const name = valueAt(values, ...parents, nameKey) || repository;
    const override = overrides.find((candidate) => candidate.name === name);
    if (!override || version.minor >= goneBy) continue;
    matched.push(override);
    for (const settings of objectsAt(result, parents, true)) {
      const { name, tag, digest } = changeImage({ name: override.name }, override);
      // The chart always writes `name:version`, so a digest with no tag is split at its own colon.
      const [algorithm, hash] = digest && !tag ? digest.split(":") : [];
      settings[nameKey] = algorithm ? `${name}@${algorithm}` : name;
      if (tag || digest) settings[versionKey] = hash ?? [tag, digest].filter(Boolean).join("@");
    }
  }
  return { values: result, matched };
}
