/** Turns a stack's `overlay` and `images` into the components' args. */
import { objectsOf, type PlainOverlayArgs } from "../components/overlay";
import { withImageValues } from "../core/linkerd/images";
import { linkerdVersion } from "../core/linkerd/version";
import { imageList, type ImageOverride, unmatchedImageWarning } from "../core/overlay/images";
import { type PlainMeshArgs, splitImages, type StackConfig } from "./config";

export interface Environment {
  readonly mesh: PlainMeshArgs;
  readonly overlay?: PlainOverlayArgs;
  readonly images: ImageOverride[];
}

/** The overlay is worked out here, before any resource exists, so that a fault in it cannot leave half an update. */
export function environmentOf(config: StackConfig, warn: (message: string) => void): Environment {
  const { kubeContext, retainOnDelete, overlay, images: all, export: exportSettings, ...args } = config;
  const { own, changes } = splitImages(all);
  const mesh: { -readonly [Key in keyof PlainMeshArgs]: PlainMeshArgs[Key] } = {
    ...args,
    ...(Object.keys(own).length > 0 && { images: own }),
  };
  const stackImages = imageList(changes);
  const images = [...(overlay?.images ?? []), ...stackImages];

  const chart = withImageValues(mesh.controlPlane?.values ?? {}, stackImages, linkerdVersion(mesh.linkerdVersion));
  if (chart.matched.length > 0) mesh.controlPlane = { ...mesh.controlPlane, values: chart.values };
  for (const { name } of chart.matched.filter(({ policy }) => policy && exportSettings)) {
    warn(
      `Flux cannot change "${name}" in the export's linkerd-config, which injected pods take their images from. ` +
        "Put its marker in the stack file too, and export again when Flux changes that.",
    );
  }

  const linkerds = new Set(chart.matched.map(({ name }) => unmatchedImageWarning(name)));
  const manifests = objectsOf("overlay", { ...overlay, images }, (message) => {
    if (!linkerds.has(message)) warn(message);
  });
  const { skipIfNotServed, clusterScopedKinds } = overlay ?? {};
  return { mesh, images, overlay: overlay && { manifests, skipIfNotServed, clusterScopedKinds } };
}
