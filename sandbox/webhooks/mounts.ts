import { isDeepStrictEqual } from "node:util";
import { fromBase64 } from "../../core/kubernetes/manifest";
import { LEGACY_LAYOUT, TLS_LAYOUT } from "../../core/linkerd/names";
import type { KubeObject, ServiceRef } from "../cluster/objects";

export type VolumeKind = "secrets" | "configmaps";
export type Files = Readonly<Record<string, string>>;

interface Volume {
  mounted: Files;
  /** Changes that the mount has not shown yet, oldest first. */
  pending: { readonly files: Files; readonly timer: NodeJS.Timeout }[];
  deleted: boolean;
}

/**
 * Secrets and ConfigMaps as a running pod sees them. The first content is there at once, since a pod does not start
 * without it; a change comes after a delay; and a deletion leaves the last content in place.
 */
export class Mounts {
  private readonly volumes = new Map<string, Volume>();

  constructor(
    private readonly delayMs: () => number,
    private readonly onChange: () => void,
  ) {}

  read(kind: VolumeKind, namespace: string, name: string): Files | undefined {
    return this.volumes.get(`${namespace}/${kind}/${name}`)?.mounted;
  }

  /** The certificate that a webhook's Service presents, by Linkerd's names since 2.9 or else those of 2.8. */
  servingPair({ namespace, name }: ServiceRef): { cert: string; key: string } | undefined {
    const current = this.read("secrets", namespace, `${name}-k8s-tls`);
    const legacy = this.read("secrets", namespace, `${name}-tls`);
    const movedBack = legacy && this.volumes.get(`${namespace}/secrets/${name}-k8s-tls`)?.deleted;
    const [files, layout] = current && !movedBack ? [current, TLS_LAYOUT] : [legacy, LEGACY_LAYOUT];
    const [cert, key] = [files?.[layout.certificate], files?.[layout.key]];
    return cert && key ? { cert, key } : undefined;
  }

  observe(kind: VolumeKind, { metadata, data = {} }: KubeObject, deleted: boolean): void {
    const id = `${metadata.namespace}/${kind}/${metadata.name}`;
    const volume = this.volumes.get(id);
    if (volume) volume.deleted = deleted;
    if (deleted) return;

    const files =
      kind === "secrets" ? Object.fromEntries(Object.entries(data).map(([k, v]) => [k, fromBase64(v ?? "")])) : data;
    // A pod would fail on empty files and restart, which mounts them afresh.
    if (!volume || !Object.values(volume.mounted).some(Boolean)) {
      this.volumes.set(id, { mounted: files, pending: [], deleted: false });
      return this.onChange();
    }
    if (isDeepStrictEqual(files, volume.pending.at(-1)?.files ?? volume.mounted)) return;
    const timer = setTimeout(() => this.advance(volume, files), this.delayMs()).unref();
    volume.pending.push({ files, timer });
  }

  /** What a new pod would see: every change, and nothing that has been deleted. */
  remount(): void {
    for (const [id, volume] of this.volumes) {
      if (volume.deleted) this.volumes.delete(id);
      const latest = volume.pending.at(-1);
      if (latest) this.advance(volume, latest.files);
    }
  }

  /** The pods of a deleted namespace are gone, and their mounts with them. */
  forget(namespace: string): void {
    for (const id of this.volumes.keys()) if (id.startsWith(`${namespace}/`)) this.volumes.delete(id);
  }

  /** Also drops older changes, which a delay that has since been shortened would otherwise bring back. */
  private advance(volume: Volume, files: Files): void {
    const shown = volume.pending.splice(0, volume.pending.findIndex((change) => change.files === files) + 1);
    shown.forEach(({ timer }) => clearTimeout(timer));
    volume.mounted = files;
    this.onChange();
  }
}
