/** The values that make a chart pull every image from one registry. */
import { copyOf, objectsAt } from "../../overlay/paths";
import type { LinkerdVersion } from "../version";
import type { Values } from "./tree";

export interface ImageSettings {
  readonly registry?: string;
  readonly pullSecrets?: readonly string[];
}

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

export const CHART_IMAGES: readonly ChartImage[] = [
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

/** The path of each value that names an image or a registry, and its default. A registry's default is empty. */
const OF_EXTENSIONS: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  cni: { "image.name": `${REGISTRY}/cni-plugin` },
  viz: Object.fromEntries(
    ["metricsAPI", "tap", "tapInjector", "dashboard", "namespaceMetadata", "prometheus"].map((part) => [
      `${part}.image.registry`,
      "",
    ]),
  ),
  multicluster: {
    "gateway.pauseImage": "registry.k8s.io/pause:3.2",
    "namespaceMetadata.image.registry": "",
    "localServiceMirror.image.name": `${REGISTRY}/controller`,
    "controllerDefaults.image.name": `${REGISTRY}/controller`,
  },
};

/** Each image keeps the last part of its name, as under `linkerd install --registry`. `id` names an extension. */
export function withImages(values: Values, images: ImageSettings, version: LinkerdVersion, id?: string): Values {
  const { pullSecrets = [] } = images;
  const registry = images.registry?.replace(/\/+$/, "");
  if (!registry && pullSecrets.length === 0) return values;
  const result = copyOf(values);
  const given = Array.isArray(result.imagePullSecrets) ? (result.imagePullSecrets as { name?: string }[]) : [];
  const added = pullSecrets.filter((name) => !given.some((one) => one.name === name)).map((name) => ({ name }));
  if (added.length > 0) result.imagePullSecrets = [...given, ...added];
  if (!registry) return result;

  const moved = (name: string): string =>
    name.startsWith(`${registry}/`) ? name : `${registry}/${name.split("/").at(-1)}`;
  const ofControlPlane = CHART_IMAGES.filter(({ goneBy = Infinity }) => version.minor < goneBy).map(
    ({ parents, nameKey, repository }) => [[...parents, nameKey].join("."), repository] as const,
  );
  for (const [path, byDefault] of id ? Object.entries(OF_EXTENSIONS[id]!) : ofControlPlane) {
    const parents = path.split(".");
    const key = parents.pop()!;
    for (const holder of objectsAt(result, parents, true))
      holder[key] = byDefault ? moved(String(holder[key] || byDefault)) : registry;
  }
  // Each of multicluster's controllers may name an image of its own.
  for (const image of objectsAt(result, ["controllers", "image"]))
    if (image.name) image.name = moved(String(image.name));
  return result;
}
