import { z } from "zod";
import { plain, whole, withFacts } from "../args/facts";
import { dnsLabel, labelKey, labelValue } from "../args/fields";
import { copied, naming, PLACEHOLDER, UNKNOWN } from "../args/stand-ins";
import { structureProblems } from "../args/structure";
import { problemsOf } from "../args/validate";
import { describeObject, isRecord } from "../kubernetes/manifest";
import { type Problem, under } from "../problems";
import { imageListSchema } from "./images";
import { YAML_LIMITS } from "./limits";
import { targetSchema } from "./patches/target";
import { FIELD_PATH } from "./paths";

const text = z.string().min(1);

export const groupKindSchema = z
  .string()
  .regex(
    /^[A-Z][A-Za-z0-9]*(\.[a-z0-9][-a-z0-9.]*)?$/,
    'use a kind and its group, such as "Deployment.apps" or "Secret"',
  );

const labelSet = withFacts(
  z.strictObject({
    pairs: z.record(labelKey, copied(labelValue)),
    includeTemplates: z.boolean().optional(),
    includeSelectors: z.boolean().optional(),
  }),
  {
    // An unknown selector would show the workload as replaced.
    whole: (set, before) =>
      isRecord(set) && (set.pairs === UNKNOWN || (!!set.includeSelectors && before !== undefined)),
  },
);

/** The parts of an object or a patch: what identifies an object is plain, and the rest is copied. */
const content = copied(z.unknown());
const identifying = plain(z.string());
const labelMap = copied(z.record(z.string(), content), { [PLACEHOLDER]: "" });
const metadata = z.object({ name: identifying, namespace: identifying, labels: labelMap, annotations: labelMap });
const objectOutline = z
  .object({ apiVersion: identifying, kind: identifying, metadata: plain(metadata.catchall(content)) })
  .catchall(content);
const patchOutline = objectOutline.extend({
  op: identifying,
  path: identifying,
  from: identifying,
  $patch: identifying,
});

const plainList = <T extends z.ZodType>(item: T): z.ZodOptional<z.ZodArray<T>> =>
  plain(z.array(plain(item))).optional();
const objects = plainList(withFacts(z.unknown(), { outline: objectOutline }));
const option = plain(z.boolean());

const referenceRule = z.strictObject({
  from: groupKindSchema,
  path: z.string().regex(FIELD_PATH, 'use a path such as "spec.stores[].name"'),
  to: groupKindSchema.optional(),
  follow: z.boolean().optional(),
});

const patch = z
  .strictObject(
    {
      patch: withFacts(z.unknown(), {
        plain: true,
        outline: z.union([z.array(plain(patchOutline)), patchOutline]),
      }).optional(),
      path: plain(text).optional(),
      target: plain(targetSchema).optional(),
      options: plain(z.strictObject({ allowNameChange: option, allowKindChange: option }).partial()).optional(),
    },
    { error: ({ code }) => (code === "invalid_type" ? "use an object with patch or path" : undefined) },
  )
  .refine((entry) => (entry.patch === undefined) !== (entry.path === undefined), "give it either patch or path");

export const changesSchema = z.strictObject({
  namePrefix: naming(z.string()).optional(),
  nameSuffix: naming(z.string()).optional(),
  namespace: naming(dnsLabel).optional(),
  labels: z.array(labelSet).optional(),
  images: imageListSchema.optional(),
  resources: objects,
  remove: z
    .array(whole(z.strictObject({ apiVersion: text, kind: text, name: text, namespace: text.optional() })))
    .optional(),
  patches: plainList(patch),
  references: z.array(whole(referenceRule)).optional(),
  clusterScopedKinds: plainList(groupKindSchema),
});

/** The `Overlay` component's args, and a stack's `overlay`. */
export const overlaySchema = withFacts(
  changesSchema.extend({
    base: plainList(text),
    manifests: objects,
    skipIfNotServed: plainList(groupKindSchema),
  }),
  // An object stands two levels down, in a list.
  { depth: YAML_LIMITS.depth + 2 },
);

const textMap = z.record(z.string(), z.string("put the value in quotes").nullable()).nullish();
const manifestSchema = z.object(
  {
    apiVersion: z.string('give one, such as "apps/v1"').regex(/^([-a-z0-9.]+\/)?[a-z0-9]+$/, 'use the form "apps/v1"'),
    kind: z.string('give one, such as "Deployment"').regex(/^[A-Z][-A-Za-z0-9]*$/, 'use the form "Deployment"'),
    metadata: z.object({ name: text, namespace: z.string().nullish(), labels: textMap, annotations: textMap }),
    sops: z.undefined("this object is encrypted. Decrypt it first").optional(),
  },
  "use a Kubernetes object, with apiVersion, kind and metadata",
);

const KUSTOMIZATION_FIELDS =
  `resources bases components patches patchesStrategicMerge patchesJson6902 images namePrefix nameSuffix
  commonLabels commonAnnotations configMapGenerator secretGenerator generators transformers replacements helmCharts`.split(
    /\s+/,
  );

/** What keeps `value`, found at `place`, from being a Kubernetes object. */
export function manifestProblems(value: unknown, place: string): Problem[] {
  if (manifestSchema.safeParse(value).success) return [];
  if (!isRecord(value)) {
    // The message does not quote the value: a stray line of text may be a password.
    return [{ path: place, message: "is not a Kubernetes object: give it apiVersion, kind and metadata" }];
  }
  // Kustomize takes a file that has no apiVersion and no kind.
  const isBare =
    value.apiVersion == null &&
    (value.kind == null
      ? KUSTOMIZATION_FIELDS.some((key) => key in value)
      : /^(Kustomization|Component)$/.test(String(value.kind)));
  if (isBare || String(value.apiVersion).startsWith("kustomize.config.k8s.io/")) {
    return [
      { path: place, message: "is a kustomization: list its resources instead, and put its changes in the overlay" },
    ];
  }
  const name = isRecord(value.metadata) && value.metadata.name;
  const known = typeof value.kind === "string" && typeof name === "string" && name !== "";
  const subject = known ? ` (${describeObject({ kind: String(value.kind), metadata: { name } })})` : "";
  return problemsOf(manifestSchema, value).map(({ path, message }) => ({
    path: `${place}${subject}`,
    message: `${path}: ${message}`,
  }));
}

const plainValue = withFacts(z.unknown(), { plain: true, depth: YAML_LIMITS.depth });

/** Nesting past the limit, which a cycle always is, and Outputs, in a value that no parser has checked. */
export function nestingProblems(value: unknown, place: string): Problem[] {
  return under(place, structureProblems(plainValue, value));
}

/** `manifestProblems` for such a value. */
export function objectProblems(value: unknown, place: string): Problem[] {
  return [...manifestProblems(value, place), ...nestingProblems(value, place)];
}
