/** Pulumi tells a program only which top-level keys hold a secret. So all that could be that secret is taken for one. */
import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import type { MeshArgs } from "../components/mesh";
import type { OverlayArgs } from "../components/overlay-args";
import { meshFields } from "../core/args/fields";
import { holds, isPemField, isPlainField, rewritten } from "../core/args/structure";
import { overlaySchema } from "../core/overlay/schema";
import type { Environment } from "./environment";

/** `keys` are those of the project's keys that were set with `--secret`. */
export function withSecrets(
  { mesh, overlay }: Environment,
  keys: readonly string[],
  isExport: boolean,
): { mesh: MeshArgs; overlay?: OverlayArgs } {
  // A key that holds a PEM is secret for that, and the components take care of PEMs.
  const isSecret = (key: string): boolean =>
    keys.includes(key) && !holds(mesh[key as keyof MeshArgs], (_, path) => isPemField(meshFields, [key, ...path]));
  const concealing =
    (schema: z.ZodType, applies: (path: readonly string[]) => boolean) => (value: unknown, path: readonly string[]) =>
      value !== undefined && !isPlainField(schema, path) && applies(path) ? { value: pulumi.secret(value) } : undefined;

  const hasSecretImages = keys.includes("images");
  const inMesh = concealing(meshFields, ([key, field]) => isSecret(key!) || (hasSecretImages && field === "values"));
  // An export encrypts its Secrets, which is where an overlay's secrets belong.
  const inOverlay = concealing(overlaySchema, () => !isExport && (keys.includes("overlay") || hasSecretImages));
  return {
    mesh: rewritten(mesh, inMesh) as MeshArgs,
    overlay: rewritten(overlay, inOverlay) as OverlayArgs | undefined,
  };
}
