import * as pulumi from "@pulumi/pulumi";
import { PrivateKey } from "@pulumi/tls";
import { holds, structureProblems } from "../core/args/structure";
import { isDeferred, problemsOf } from "../core/args/validate";
import { isSecret } from "../core/export/layout";
import { type RenderedExport, renderExport } from "../core/export/render";
import { fluxExportSchema } from "../core/export/schema";
import { describeObject, type Manifest } from "../core/kubernetes/manifest";
import type { ImageOverride } from "../core/overlay/images";
import { stringifyManifests } from "../core/overlay/write-yaml";
import { count, type Problem, refuse, when } from "../core/problems";
import { ExportFolder, type FolderChanges } from "./files/export-folder";
import { encryptWithSops } from "./files/sops";
import type * as later from "./overlay-args";
import { inProject, onRealEngine } from "./run/engine";
import { openScope } from "./scope/assemble";
import { peek } from "./scope/inputs";
import { settle, type Settled } from "./scope/settle";
import type { Write } from "./scope/writes";

/**
 * How Flux finds and applies an export. The export writes its own Flux Kustomizations from these.
 *
 * @see docs/flux.md
 */
export interface FluxArgs {
  /** The export's folder, from the root of the repository. Default: found from the nearest `.git`, else `directory`. */
  readonly path?: string;
  /** Begins the Kustomizations' names. Default: the first `path`, such as `exports-prod`. */
  readonly name?: string;
  /** The namespace of the Kustomizations, the source and the SOPS Secret. Default: `flux-system`. */
  readonly namespace?: string;
  /** `GitRepository`, `OCIRepository` or `Bucket`. Default: `GitRepository`. */
  readonly sourceKind?: string;
  /** The source's name. Default: `flux-system`. */
  readonly sourceName?: string;
  /** The Secret with the age key. Default: `sops-age`. */
  readonly sopsSecret?: string;
}

/** The config key `export` of the repository's stacks: where an export goes, and who can read its Secrets. */
export interface ExportSettings {
  /** The folder to write, relative to the folder of `Pulumi.yaml`. Each stack needs its own. */
  readonly directory: string;
  /** The age public keys that SOPS encrypts Secrets for. Default: none, which leaves the Secrets out. */
  readonly ageRecipients?: string[];
  /** How Flux finds and applies the folder. Default: Flux's usual names. */
  readonly flux?: FluxArgs;
}

/** The args of `FluxExport`. */
export interface FluxExportArgs {
  /** The folder to write, relative to the folder of `Pulumi.yaml`. Each stack needs its own. */
  readonly directory: pulumi.Input<string>;
  /**
   * The age public keys that SOPS encrypts Secrets for. It needs `sops` 3.10 or later on `PATH`. The entries may be
   * Outputs. Default: none, which leaves the Secrets out.
   */
  readonly ageRecipients?: pulumi.Input<string>[];
  /** How Flux finds and applies the folder. Default: Flux's usual names. */
  readonly flux?: pulumi.Input<FluxArgs>;
  /** Whole Kubernetes objects, or lists of them, such as `collectObjects` gives. Any field may be an Output. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- Pulumi's schema inference refuses `unknown`.
  readonly manifests: pulumi.Input<any[]>;
  /** The overrides that the manifests were made with. Those that have a `policy` mark their images for Flux. */
  readonly images?: pulumi.Input<pulumi.Input<later.ImageOverrideArgs>[]>;
}

type Arrived = ExportSettings & { readonly images?: ImageOverride[] };

/**
 * Writes objects to a folder for Flux to apply. A preview writes nothing, and `destroy` leaves the folder.
 *
 * @see docs/flux.md
 */
export class FluxExport extends pulumi.ComponentResource {
  /** The Secrets that were left out for want of recipients, as YAML for `kubectl apply`. It is a secret. */
  readonly omittedSecrets: pulumi.Output<string>;

  constructor(name: string, args: FluxExportArgs, opts: pulumi.ComponentResourceOptions = {}) {
    const subject = `FluxExport "${name}"`;
    const { manifests: given, ...settings } = args;
    const problemsIn = (plain: object): Problem[] => problemsOf(fluxExportSchema, { ...plain, manifests: given });
    refuse(subject, structureProblems(fluxExportSchema, settings));
    if (!holds(settings, isDeferred)) refuse(subject, problemsIn(settings));
    const settled = settle(args.manifests).then(({ value, known }) => ({ known, value: flattened(value) }));
    const manifests = pulumi.secret(settled.then(({ value }) => value));
    super("linkerd:index:FluxExport", name, { ...args, manifests }, opts);

    // Only its randomness matters: it keys the hashes that tell whether an encrypted Secret has changed.
    const sealKey = args.ageRecipients?.length
      ? new PrivateKey(`${name}-seal`, { algorithm: "ECDSA", ecdsaCurve: "P256" }, { parent: this }).privateKeyPem
      : undefined;
    const scope = openScope(this, name, subject, opts);
    // The URN arrives only after the policies have passed the args, also under `--skip-preview`.
    const ready = Promise.all([settled, peek(settings), peek(sealKey), peek(this.urn)]);
    let write: Write["act"];
    const isDue = async (): Promise<boolean> => {
      const [objects, plain, key] = await ready;
      refuse(subject, plain ? problemsIn(plain) : []);
      write = onRealEngine() ? prepare(this, plain as Arrived | undefined, objects, key) : undefined;
      return write !== undefined;
    };
    scope.writes.push({ isDue, act: () => write!(), isOptional: true });
    scope.close();
    const done = scope.gate.passed;

    const delivered = pulumi.output(done.then((): pulumi.Input<object[]> => (sealKey ? [] : args.manifests)));
    this.omittedSecrets = pulumi.secret(
      delivered.apply((objects) => stringifyManifests((flattened(objects) as Manifest[]).filter(isSecret))),
    );
    this.registerOutputs({ manifests, omittedSecrets: this.omittedSecrets });
  }
}

function flattened(value: unknown): unknown {
  return Array.isArray(value) ? value.flat(Infinity) : value;
}

const UNKNOWN_IN_UPDATE =
  "has values that this update does not know, as happens when --target or --exclude leaves out their source. Run it without that flag.";

/** Returns what writes the folder, if that would change. A preview does all the rest, so that it fails where the update would. */
function prepare(
  owner: pulumi.Resource,
  args: Arrived | undefined,
  objects: Settled,
  sealKey: string | undefined,
): Write["act"] {
  const preview = pulumi.runtime.isDryRun();
  const complete = !!args && objects.known && (!args.ageRecipients?.length || sealKey !== undefined);
  refuse("FluxExport", when(!complete && !preview, "manifests", UNKNOWN_IN_UPDATE));
  if (!args) {
    void pulumi.log.warn("Nothing is exported until the folder, recipients and images are known.", owner);
    return async () => [];
  }
  const { directory, flux, images, ageRecipients: recipients = [] } = args;
  const { value, known } = objects;
  const stack = `${pulumi.getProject()}/${pulumi.getStack()}`;
  refuse("FluxExport", when(known && !Array.isArray(value), "manifests", "use a list of Kubernetes objects"));

  const folder = new ExportFolder(inProject(directory), stack);
  const encrypt = (yaml: string): string => encryptWithSops(yaml, recipients);
  const encryption = recipients.length > 0 ? { recipients, sealKey: sealKey ?? "", encrypt } : undefined;
  const manifests = (Array.isArray(value) ? value : []).filter(hasKnownIdentity);
  const isLost = !flux?.path && !folder.pathInRepository() && /^(\/|\.\.)/.test(directory);
  if (isLost)
    void pulumi.log.warn(`${directory} is in no Git repository, so Flux may not find it. Set flux.path.`, owner);
  const next = renderExport(
    { stack, manifests, images, encryption, flux, path: folder.pathInRepository() ?? directory },
    folder.previous,
  );

  const changes = folder.changesFor(next);
  const isDue = !complete || folder.differsFrom(next);
  const say = (message: string): void => void pulumi.log.info(message, owner);
  if (!complete) say(`${directory} will be written once its values are known.`);
  else if (preview || !isDue) say(summary(directory, changes, preview));
  explain(owner, next);
  return isDue ? async () => (say(summary(directory, folder.write(next), false)), []) : undefined;
}

function hasKnownIdentity(object: Partial<Manifest> | null): boolean {
  const { apiVersion, kind, metadata } = object ?? {};
  const { name, namespace, labels, annotations } = metadata ?? {};
  const parts: unknown[] = [object, apiVersion, kind, metadata, name, namespace, labels, annotations];
  return !parts.includes(pulumi.runtime.unknownValue);
}

function summary(directory: string, { written, removed }: FolderChanges, preview: boolean): string {
  if (written.length + removed.length === 0) return `${directory} is up to date.`;
  const [wrote, dropped] = preview ? ["would write", "would remove"] : ["wrote", "removed"];
  const removals = removed.map((file) => `\n  ${dropped} ${file}`).join("");
  return `${directory}: ${wrote} ${count(written.length, "file")}.${removals}`;
}

const HAND_WRITTEN =
  "This folder has no Flux Kustomizations of its own, so its order is yours to keep. To have them written, set prune: false " +
  "on each of yours, let Flux apply that, delete them, and export with flux: {}.";

function explain(owner: pulumi.Resource, { record, keptImages, omittedSecrets }: RenderedExport): void {
  if (!record.name) void pulumi.log.warn(HAND_WRITTEN, owner);
  for (const [asked, kept] of keptImages) void pulumi.log.info(`Keeping ${kept}, which Flux set, for ${asked}.`, owner);
  if (omittedSecrets.length === 0) return;
  void pulumi.log.warn(
    `Left out of the export, because no Secret is written in clear: ${omittedSecrets.map(describeObject).join(", ")}. ` +
      "Set ageRecipients to have them encrypted, or apply the omittedSecrets output yourself.",
    owner,
  );
}
