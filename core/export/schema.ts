import { z } from "zod";
import { plain, withFacts } from "../args/facts";
import { dnsLabel } from "../args/fields";
import { imageListSchema } from "../overlay/images";
import { LONGEST_FLUX_NAME } from "./order";

const RECIPIENT_ADVICE = 'use an age public key, which starts with "age1". `age-keygen -y FILE` prints it';

/** Where an export goes, and who can read its Secrets. */
export const exportSchema = z.strictObject({
  directory: z.string('name the folder to write, such as "exports/prod"').min(1),
  // Whether there are recipients decides whether the export has a key.
  ageRecipients: plain(z.array(z.string().regex(/^age1[a-z0-9]{58,}$/, RECIPIENT_ADVICE))).optional(),
  flux: z
    .strictObject({
      name: dnsLabel.max(LONGEST_FLUX_NAME),
      namespace: dnsLabel,
      path: z
        .string()
        .regex(/^(?!\/|.*\.\.(\/|$))[^\\]*$/, "use a path from the root of the repository, such as exports/prod"),
      sourceKind: z.enum(["GitRepository", "OCIRepository", "Bucket"]),
      sourceName: z.string().min(1),
      sopsSecret: z.string().min(1),
    })
    .partial()
    .optional(),
});

export const fluxExportSchema = withFacts(
  exportSchema.extend({
    manifests: z.unknown().refine((value) => value !== undefined, "is required: give the objects to export"),
    images: imageListSchema.optional(),
  }),
  { depth: 8 },
);
