import { changeImage, type ImageOverride } from "../overlay/images";
import { copyOf, objectsAt, valueAt } from "../overlay/paths";
import { CHART_IMAGES } from "./values/registry";
import type { LinkerdVersion } from "./version";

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
