/** The stack's config: `Mesh`'s args, and the keys that only a stack has. */
import type * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import type { ExportSettings } from "../components/flux-export";
import type { MeshArgs } from "../components/mesh";
import type { PlainOverlayArgs } from "../components/overlay";
import { imageFields, meshFields, withRules } from "../core/args/fields";
import { meshProblems } from "../core/args/schemas";
import { structureProblems } from "../core/args/structure";
import { problemsOf } from "../core/args/validate";
import { exportSchema } from "../core/export/schema";
import { isRecord } from "../core/kubernetes/manifest";
import { type ImageChange, imageMapSchema } from "../core/overlay/images";
import { overlaySchema } from "../core/overlay/schema";
import { type Problem, refuse, when } from "../core/problems";

export type PlainMeshArgs = pulumi.Unwrap<MeshArgs>;

export interface StackConfig extends Omit<PlainMeshArgs, "images"> {
  /** The kubeconfig context of this stack's cluster. Only a stack with `export` does without. */
  readonly kubeContext?: string;
  /** What this environment runs beside the mesh. */
  readonly overlay?: PlainOverlayArgs;
  /** Changes to the overlay's images and to Linkerd's, by image name. `registry` and `pullSecrets` are `Mesh`'s. */
  readonly images?: Record<string, ImageChange | string | string[]>;
  /** Writes a folder for Flux, and touches no cluster. */
  readonly export?: ExportSettings;
  /** Leaves the mesh's objects running when the stack stops declaring them. */
  readonly retainOnDelete?: boolean;
}

/** A stack's `images`, as `Mesh`'s arg and the changes by image. An image may itself be called `registry`. */
export function splitImages(images: object = {}): { own: object; changes: Record<string, ImageChange> } {
  const isOwn = ([key, value]: [string, unknown]): boolean => Object.hasOwn(imageFields, key) && !isRecord(value);
  const entries = Object.entries(images);
  return {
    own: Object.fromEntries(entries.filter(isOwn)),
    changes: Object.fromEntries(entries.filter((one) => !isOwn(one))),
  };
}

function imageProblems(images: object): Problem[] {
  const { own, changes } = splitImages(images);
  const parts = [
    [z.strictObject(imageFields), own],
    [imageMapSchema, changes],
  ] as const;
  return parts.flatMap(([schema, part]) => problemsOf(z.object({ images: schema }), { images: part }));
}

const fields = meshFields.extend({
  kubeContext: z
    .string(
      "name this stack's cluster with `pulumi config set kubeContext NAME`, so that no update goes to whichever is current",
    )
    .min(1),
  overlay: overlaySchema.optional(),
  images: z.record(z.string(), z.unknown(), "use a map from image name to its changes").optional(),
  export: exportSchema.optional(),
  retainOnDelete: z.boolean().optional(),
});

/** Pulumi hands every value over as text. These keys stay text, so that a context called `123` is not a number. */
const TEXT_KEYS = ["kubeContext", "namespace", "trustDomain", "linkerdVersion"];

function parsed(key: string, text: string): unknown {
  try {
    return TEXT_KEYS.includes(key) ? text : JSON.parse(text);
  } catch {
    return text;
  }
}

/** YAML reads an unquoted 2.20 as the number 2.2, and 2.10 as 2.1. */
function lostZeroProblems(version: unknown): Problem[] {
  const message = `arrived as ${String(version)}, as YAML reads an unquoted ${String(version)}0: write "${String(version)}0", in quotes`;
  return when(version === "2.1" || version === "2.2", "linkerdVersion", message);
}

/** Reads and checks all of the project's keys at once. `all` is Pulumi's config, by `project:key`. */
export function readConfig(project: string, stack: string, all: Readonly<Record<string, string>>): StackConfig {
  const prefix = `${project}:`;
  const entries = Object.entries(all)
    .filter(([key]) => key.startsWith(prefix))
    .map(([key, text]) => [key.slice(prefix.length), text] as const);
  const config = Object.fromEntries(entries.map(([key, text]) => [key, parsed(key, text)]));

  const subject = `The config of stack "${stack}"`;
  refuse(subject, structureProblems(fields, config));
  const lostZero = lostZeroProblems(config.linkerdVersion);
  const schema = withRules("export" in config ? fields.partial({ kubeContext: true }) : fields, meshProblems);
  const others = problemsOf(schema, config).filter(({ path }) => !lostZero.some((problem) => problem.path === path));
  refuse(subject, [...lostZero, ...others, ...(isRecord(config.images) ? imageProblems(config.images) : [])]);
  return config as unknown as StackConfig;
}

/** Pulumi copies the config into its history of updates as it stands. */
export function plaintextKeyProblems(all: Readonly<Record<string, string>>, secretKeys: readonly string[]): Problem[] {
  const message =
    "holds a private key in clear. Set it with `pulumi config set --path --secret`. If the stack's file has been " +
    "shared, or an update has run with it, take the key for leaked.";
  return Object.keys(all).flatMap((key) =>
    when(all[key]!.includes("PRIVATE KEY-----") && !secretKeys.includes(key), key, message),
  );
}
