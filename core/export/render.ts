import { createHmac } from "node:crypto";
import type { Manifest } from "../kubernetes/manifest";
import { LINKERD_CONFIG_MAP, TRUST_ROOTS_CONFIG_MAP } from "../linkerd/names";
import type { ImageOverride } from "../overlay/images";
import { toYaml } from "../overlay/write-yaml";
import { type Problem, refuse, when } from "../problems";
import { isSecret, layOut, type Placed, STAGES } from "./layout";
import { ImageMarker, markedImagesIn } from "./markers";
import {
  FLUX_FOLDER,
  fluxKustomizations,
  type FluxSettings,
  LONGEST_FLUX_NAME,
  outsideServers,
  ROOT_FILE,
} from "./order";
import { NEVER_PRUNE, PROTECTED_ANNOTATION } from "./patches";
import { type ExportRecord, KUSTOMIZATION_FILE } from "./record";

export interface Encryption {
  readonly recipients: readonly string[];
  /** Keys the seals. A plain hash in Git would let anyone test guesses at a Secret's password. */
  readonly sealKey: string;
  readonly encrypt: (yaml: string) => string;
}

export interface ExportRequest {
  /** `project/stack`. */
  readonly stack: string;
  readonly manifests: readonly Manifest[];
  readonly images?: readonly ImageOverride[];
  /** The folder's path in its repository, as far as that can be told. */
  readonly path: string;
  readonly flux?: FluxSettings;
  /** Without encryption, Secrets are left out. */
  readonly encryption?: Encryption;
}

/** An export: its record, and the text of its files by path. */
export interface ExportContents {
  readonly record: ExportRecord;
  readonly files: ReadonlyMap<string, string>;
}

export interface RenderedExport extends ExportContents {
  readonly omittedSecrets: readonly Manifest[];
  /** Images that Flux has raised, by the image that the stack asks for. */
  readonly keptImages: ReadonlyMap<string, string>;
}

const STILL_IN_USE =
  "would be removed for want of ageRecipients, and Flux would delete a Secret that is still in use. Put them back, " +
  "or give the live Secret the annotation kustomize.toolkit.fluxcd.io/prune: disabled and delete this file.";

/** The export that is to replace `previous`. The same request gives the same bytes again. */
export function renderExport(request: ExportRequest, previous?: ExportContents): RenderedExport {
  const { stack, encryption, images = [] } = request;
  const declaredBefore = Object.entries(previous?.record.images ?? {});
  const marker = new ImageMarker(
    images,
    new Map(declaredBefore.map(([policy, declared]) => [policy, new Set(declared)])),
    markedImagesIn(previous?.files.values() ?? []),
  );
  const files = new Map<string, string>();
  const seals: Record<string, string> = {};
  const omittedSecrets: Manifest[] = [];
  const problems: Problem[] = [];
  // Kustomizations of the user's apply an earlier export. They would prune an object that moves to another folder.
  const isOrdered = !previous || previous.record.name !== undefined || request.flux !== undefined;
  const placed = layOut(request.manifests).map((one) => (isOrdered ? one : inPlace(one, previous!.record.files)));
  for (const { object, path } of placed) {
    if (!isSecret(object)) {
      files.set(path, toYaml(object, marker.mark(object)));
    } else if (encryption) {
      const { text, seal } = encrypted(
        toYaml(object),
        encryption,
        previous?.files.get(path),
        previous?.record.seals[path],
      );
      files.set(path, text);
      seals[path] = seal;
    } else {
      omittedSecrets.push(object);
      if (previous?.files.has(path)) problems.push({ path, message: STILL_IN_USE });
    }
  }
  refuse("FluxExport", [...problems, ...prunedParts(files, previous?.files)]);
  // A folder that has become empty stays: Flux only prunes what it had applied if the path still builds.
  const paths = [
    ...files.keys(),
    ...(previous?.record.files ?? []),
    ...(isOrdered && outsideServers(placed).length > 0 ? ["servers/"] : []),
  ];
  const stages = STAGES.filter((stage) => paths.some((path) => path.startsWith(`${stage}/`)));
  const path = request.flux?.path ?? request.path;
  const name = isOrdered ? (request.flux?.name ?? previous?.record.name ?? nameAfter(path)) : undefined;
  const written = placed.filter((one) => files.has(one.path));
  for (const [file, object] of name ? fluxKustomizations(written, stages, { ...request.flux, name, path }) : [])
    files.set(file, toYaml(object));
  for (const folder of [...stages, ...(name ? [FLUX_FOLDER] : [])]) {
    const inside = [...files.keys()].flatMap((file) =>
      file.startsWith(`${folder}/`) ? file.slice(folder.length + 1) : [],
    );
    files.set(`${folder}/${KUSTOMIZATION_FILE}`, listing(inside));
  }
  files.set(KUSTOMIZATION_FILE, listing(name ? [ROOT_FILE] : stages));

  const declared = Object.fromEntries([...marker.declared].map(([policy, used]) => [policy, [...used].sort()]));
  const record = { stack, ...(name && { name }), files: [...files.keys()].sort(), seals, images: declared };
  return { record, files, omittedSecrets, keptImages: marker.kept };
}

function inPlace({ object, path }: Placed, before: readonly string[]): Placed {
  const file = path.slice(path.indexOf("/"));
  return { object, path: before.find((old) => old.endsWith(file)) ?? path.replace(/^(links|alerts)\//, "mesh/") };
}

function nameAfter(path: string): string {
  const words = path.toLowerCase().match(/[a-z0-9]+/g) ?? ["export"];
  return words.join("-").slice(-LONGEST_FLUX_NAME).replace(/^-/, "");
}

function listing(resources: readonly string[]): string {
  return toYaml({ apiVersion: "kustomize.config.k8s.io/v1beta1", kind: "Kustomization", resources });
}

const STILL_PROTECTED =
  "would be removed, and Flux would delete the mesh, which has deletionProtection. Put the mesh back. To uninstall it, " +
  "first export once with deletionProtection set to false.";

const INJECTOR_FILE =
  /\/(deployment\.apps_.*_linkerd-proxy-injector|mutatingwebhook.*_linkerd-proxy-injector-webhook-config)\.yaml$/;

/** The control plane or the injector's configuration, where Flux would prune it from a mesh that stays. */
function prunedParts(files: ReadonlyMap<string, string>, before: ReadonlyMap<string, string> = new Map()): Problem[] {
  const meshStays = [...files.keys()].some((path) => path.endsWith(`_${TRUST_ROOTS_CONFIG_MAP}.yaml`));
  const isPruned = (text: string): boolean => Object.keys(NEVER_PRUNE).some((key) => !text.includes(key));
  const message =
    "would be removed, and Flux would delete what the mesh needs. Undo the change. To hand it over, first export " +
    "once with the option retainOnDelete, and let Flux apply that.";
  const usedPlugin = [...before].some(
    ([path, text]) => path.endsWith(`_${LINKERD_CONFIG_MAP}.yaml`) && text.includes("cniEnabled: true"),
  );
  const plugin =
    "would be removed while the injector counts on it. First export with controlPlane.values.cniEnabled set to false, " +
    "let Flux apply that, and restart every meshed workload.";
  return [...before].flatMap(([path, text]) => {
    const goes = meshStays && !files.has(path) && isPruned(text);
    return [
      ...when(!meshStays && isPruned(text) && text.includes(`${PROTECTED_ANNOTATION}:`), path, STILL_PROTECTED),
      ...when(goes && INJECTOR_FILE.test(path), path, message),
      ...when(goes && usedPlugin && path.startsWith("cni/daemonset"), path, plugin),
    ];
  });
}

/** SOPS never gives the same bytes twice, and we cannot decrypt. So the old file stays for as long as its seal holds. */
function encrypted(
  plain: string,
  { recipients, sealKey, encrypt }: Encryption,
  oldText?: string,
  oldSeal?: string,
): { text: string; seal: string } {
  const sealOf = (text: string): string =>
    createHmac("sha256", sealKey)
      .update(JSON.stringify([[...recipients].sort(), plain, text]))
      .digest("hex");
  const text = oldText !== undefined && sealOf(oldText) === oldSeal ? oldText : encrypt(plain);
  return { text, seal: sealOf(text) };
}
