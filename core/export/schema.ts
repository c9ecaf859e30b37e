import { z } from "zod";
import { plain, withFacts } from "../args/facts";
import { imageListSchema } from "../overlay/images";

const RECIPIENT_ADVICE = 'use an age public key, which starts with "age1". `age-keygen -y FILE` prints it';

/** Where an export goes, and who can read its Secrets. */
export const exportSchema = z.strictObject({
  directory: z.string('name the folder to write, such as "exports/prod"').min(1),
  // Whether there are recipients decides whether the export has a key.
  ageRecipients: plain(z.array(z.string().regex(/^age1[a-z0-9]{58,}$/, RECIPIENT_ADVICE))).optional(),
});

export const fluxExportSchema = withFacts(
  exportSchema.extend({
    manifests: z.unknown().refine((value) => value !== undefined, "is required: give the objects to export"),
    images: imageListSchema.optional(),
  }),
  { depth: 8 },
);
