import { z } from "zod";
import { withFacts } from "../args/facts";
import { copied, PLACEHOLDER, UNKNOWN } from "../args/stand-ins";
import { isRecord, type Manifest } from "../kubernetes/manifest";

/** What changes about one image. An empty string counts as not set, which is how Flux writes "no digest". */
export interface ImageChange {
  /** Another repository, with its host. The tag and digest stay. */
  readonly newName?: string;
  /** Another tag, or `tag@digest`. Alone, a tag drops the digest. */
  readonly newTag?: string;
  /** Another digest. Alone, it drops the tag. */
  readonly digest?: string;
  /** A Flux ImagePolicy, as `namespace:name`. An export marks the image with it. */
  readonly policy?: string;
}

/** A change to every use of one image. */
export interface ImageOverride extends ImageChange {
  /** The whole repository as the manifests spell it, host and port included, without tag or digest. */
  readonly name: string;
}

export interface ImageRef {
  readonly name: string;
  readonly tag?: string;
  readonly digest?: string;
}

/** A colon before the last slash belongs to the host's port. */
export function parseImage(text: string): ImageRef {
  const [, name = text, tag, digest] = /^([^@]*?)(?::([^:/@]*))?(?:@(.*))?$/s.exec(text) ?? [];
  return { name, tag, digest };
}

export function formatImage({ name, tag, digest }: ImageRef): string {
  return `${name}${tag ? `:${tag}` : ""}${digest ? `@${digest}` : ""}`;
}

export function changeImage(image: ImageRef, { newName, newTag, digest }: ImageChange): ImageRef {
  const [tag, inTag] = newTag?.split("@") ?? [];
  const version = newTag || digest ? { tag, digest: digest || inTag } : image;
  return { ...version, name: newName || image.name };
}

const REPOSITORY = /^([\w.-]+(:\d+)?\/)?[\w.-]+(\/[\w.-]+)*$/;
const REPOSITORY_ADVICE =
  'use a repository such as "ghcr.io/acme/shop", without a tag or digest: those go in newTag and digest';
const NUMERIC_TAG_ADVICE =
  "YAML reads an unquoted tag as a number, and 1.10 becomes 1.1. Put the tag in quotes, or pass --type string to " +
  "`pulumi config set --path`";

const DIGEST = /[a-z0-9]+([.+_-][a-z0-9]+)*:[\w=-]+/.source;
const TAG_ADVICE =
  'a tag has up to 128 letters, digits, "_", "." and "-", and may end in "@sha256:<hex digits>". ' +
  "A digest alone goes in digest, and a repository in newName";

function optionalText(pattern: RegExp, advice: string, typeAdvice = advice): z.ZodType<string | undefined> {
  return z
    .string(typeAdvice)
    .regex(new RegExp(`^$|${pattern.source}`), advice)
    .optional();
}

const repository = z.string().regex(REPOSITORY, REPOSITORY_ADVICE);
const changeSchema = z
  .strictObject({
    newName: copied(optionalText(REPOSITORY, REPOSITORY_ADVICE)),
    newTag: copied(optionalText(RegExp(`^\\w[\\w.-]{0,127}(@${DIGEST})?$`), TAG_ADVICE, NUMERIC_TAG_ADVICE)),
    digest: copied(optionalText(RegExp(`^${DIGEST}$`), 'use the form "sha256:<hex digits>"'), `sha256:${PLACEHOLDER}`),
    policy: optionalText(
      /^[a-z0-9][-a-z0-9]*:[a-z0-9][-a-z0-9.]*$/,
      'use "namespace:name", such as "flux-system:shop"',
    ),
  })
  .refine(({ newTag, digest }) => !(digest && newTag?.includes("@")), {
    path: ["digest"],
    message: "is set, and newTag has a digest too. Keep one of the two.",
  });

/** Kustomize's form. */
export const imageListSchema = z.array(
  withFacts(changeSchema.safeExtend({ name: repository }), {
    whole: (image) => isRecord(image) && image.name === UNKNOWN,
  }),
);
/** A stack's form: `pulumi config set` pairs list items by position, which would move Flux's markers. */
export const imageMapSchema = z.record(repository, changeSchema, {
  error: ({ code }) => (code === "invalid_type" ? "use a map from image name to its changes" : undefined),
});

export function imageList(images: Readonly<Record<string, ImageChange>> = {}): ImageOverride[] {
  return Object.entries(images).map(([name, change]) => ({ ...change, name }));
}

/** A field that holds an image. */
export interface ImageField {
  readonly image: string;
  /** The keys and list positions that lead to it. */
  readonly path: readonly (string | number)[];
  readonly set: (image: string) => void;
}

/** The images of containers, init containers and image volumes, at any depth, so also in custom resources. */
export function imageFields(object: Manifest): ImageField[] {
  const fields: ImageField[] = [];
  const path: (string | number)[] = [];
  const visit = (value: unknown): void => {
    if (typeof value !== "object" || value === null) return;
    const inContainer = path.at(-2) === "containers" || path.at(-2) === "initContainers";
    const inVolume = path.at(-3) === "volumes" && path.at(-1) === "image";
    const key = inContainer && typeof path.at(-1) === "number" ? "image" : inVolume && "reference";
    if (key && isRecord(value) && typeof value[key] === "string") {
      fields.push({ image: value[key], path: [...path, key], set: (image) => (value[key] = image) });
    }
    for (const [step, child] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      path.push(step);
      visit(child);
      path.pop();
    }
  };
  // A definition's schema only has examples.
  if (object.kind !== "CustomResourceDefinition") visit(object);
  return fields;
}

/** Changes the images of `objects` in place, and returns the overrides that matched none. */
export function overrideImages(objects: readonly Manifest[], overrides: readonly ImageOverride[]): ImageOverride[] {
  if (overrides.length === 0) return [];
  const positions = new Map<string, number[]>();
  overrides.forEach(({ name }, position) => positions.set(name, [...(positions.get(name) ?? []), position]));
  const matched = new Set<number>();
  const applyFrom = (start: number, image: ImageRef): ImageRef => {
    const position = positions.get(image.name)?.find((candidate) => candidate >= start);
    if (position === undefined) return image;
    matched.add(position);
    return applyFrom(position + 1, changeImage(image, overrides[position] ?? {}));
  };
  for (const { image, set } of objects.flatMap(imageFields)) {
    const before = parseImage(image);
    const after = applyFrom(0, before);
    if (after !== before) set(formatImage(after));
  }
  return overrides.filter((_, position) => !matched.has(position));
}

export function unmatchedImageWarning(name: string): string {
  return `The image override for "${name}" matches nothing. Spell the name as the manifests do, host included.`;
}
