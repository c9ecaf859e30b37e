/** Flux's HelmRelease and Kustomization. */
import { quote } from "../../core/problems";
import type { StackObject } from "../stack/objects";
import { parsePath } from "../../core/paths";
import { at, isKnown, listAt, textAt, UNKNOWN } from "../stack/unknown";
import { readMap } from "../stack/yaml";
import { type ChartUse, resourceOf, type Surroundings } from "./use";
import { fileLayers, type Layer, layerOf, layersOf, NOT_KNOWN_YET, setLayer } from "./values";

/** The kinds that a HelmRelease can refer to. */
export const FLUX_SOURCES = ["ConfigMap", "Secret", "OCIRepository", "HelmChart"];

export function helmReleaseUses(object: StackObject, stack: Surroundings): ChartUse[] {
  const spec = at(object.body, "spec");
  const source = referred(at(spec, "chartRef"), object, stack);
  const chart = at(spec, "chart", "spec") ?? at(source?.body, "spec");
  const origin = textAt(chart, "sourceRef", "kind");
  const file = textAt(chart, "valuesFile");
  const references = layersOf(at(spec, "valuesFrom"), (reference) => referenceLayer(reference, object, stack));
  const renderers = at(spec, "postRenderers");
  return [
    {
      subject: object,
      resource: resourceOf(object),
      reference: textAt(chart, "chart") ?? textAt(chart, "url") ?? textAt(spec, "chartRef", "name"),
      isFolder: !chart || (origin !== undefined && origin !== "HelmRepository"),
      version: textAt(chart, "version") ?? textAt(chart, "ref", "semver") ?? textAt(chart, "ref", "tag"),
      namespace: at(spec, "targetNamespace") || object.namespace,
      destination: at(spec, "kubeConfig") ? `${object.namespace} ${JSON.stringify(at(spec, "kubeConfig"))}` : undefined,
      layers: [
        ...fileLayers(at(chart, "valuesFiles") ?? (file && [file])),
        ...references.filter((layer) => !("path" in layer)),
        layerOf(at(spec, "values"), "spec.values"),
        ...references.filter((layer) => "path" in layer),
      ],
      rewrites: isKnown(renderers) ? patchedBy(listAt(renderers)) : () => true,
    },
  ];
}

export function kustomizationUses(object: StackObject): ChartUse[] {
  const reference = textAt(object.body, "spec", "path");
  const namespace = at(object.body, "spec", "targetNamespace");
  return [{ subject: object, resource: resourceOf(object), reference, isFolder: true, namespace, layers: [] }];
}

function referred(reference: unknown, from: StackObject, stack: Surroundings): StackObject | undefined {
  const [kind, name] = [textAt(reference, "kind"), textAt(reference, "name")];
  const namespace = textAt(reference, "namespace") ?? from.namespace;
  return kind && name ? stack.find({ kind, name, namespace }) : undefined;
}

function referenceLayer(reference: unknown, from: StackObject, stack: Surroundings): Layer {
  const source = referred(reference, from, stack);
  const key = at(reference, "valuesKey") ?? "values.yaml";
  const text = typeof key === "string" ? at(source?.data, key) : UNKNOWN;
  const path = at(reference, "targetPath");
  const title = `the ${at(reference, "kind") === "Secret" ? "Secret" : "ConfigMap"} ${quote(textAt(reference, "name") ?? "")}`;
  if (at(reference, "name") === UNKNOWN && !path) return { hidden: NOT_KNOWN_YET };
  if (!path) return text === undefined ? { hidden: title } : layerOf(text, title);
  // Flux's manual has the reference win over an inline value at the top level, and its code the inline value.
  const steps = parsePath(textAt(path) ?? "");
  const isContested = steps.length === 1 && at(from.body, "spec", "values", ...steps) !== undefined;
  const quoted = /^(["'])(.*)\1$/s.exec(textAt(text) ?? "")?.[2];
  return setLayer(path, isContested ? UNKNOWN : (quoted ?? text ?? UNKNOWN), quoted !== undefined);
}

/** Undefined where the post-renderers only change images. */
function patchedBy(renderers: readonly unknown[]): ChartUse["rewrites"] {
  const kinds = renderers
    .flatMap((renderer) =>
      ["patches", "patchesJson6902", "patchesStrategicMerge"].flatMap((field) => listAt(renderer, "kustomize", field)),
    )
    .map((entry) => textAt(at(entry, "target") ?? readMap(textAt(entry, "patch") ?? "") ?? entry, "kind"));
  // A target's kind may be a pattern.
  const isAny = kinds.some((kind) => !/^\w+$/.test(kind ?? ""));
  return kinds.length > 0 ? (kind) => isAny || kinds.includes(kind) : undefined;
}
