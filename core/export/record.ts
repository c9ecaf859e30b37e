import { z } from "zod";
import { problemsOf } from "../args/validate";
import { InputError, refuse, under } from "../problems";
import { STAGES } from "./layout";

/** JSON, because Flux scans every YAML file. */
export const RECORD_FILE = ".flux-export.json";
export const KUSTOMIZATION_FILE = "kustomization.yaml";

/** The record decides what is deleted, so it can name nothing but the kind of file that an export writes. */
const OWN_PATH = new RegExp(`^(kustomization|flux|(flux|${STAGES.join("|")})/[a-z0-9][a-z0-9._-]*)\\.yaml$`);

const recordSchema = z.strictObject({
  /** `project/stack`. */
  stack: z.string(),
  /** Begins the names of its Flux Kustomizations. Left out while the user writes those. */
  name: z.string().optional(),
  files: z.array(z.string().regex(OWN_PATH, "an export writes no such file")),
  /** For each encrypted file, a keyed hash that tells whether it still holds the same Secret. */
  seals: z.record(z.string(), z.string()),
  /** For each Flux policy, the images that the stack asked for. */
  images: z.record(z.string(), z.array(z.string())),
});

/** What an export notes in its folder for the next one. */
export type ExportRecord = z.infer<typeof recordSchema>;

export function formatRecord(record: ExportRecord): string {
  return `${JSON.stringify(record, undefined, 2)}\n`;
}

export function parseRecord(text: string): ExportRecord {
  const subject = `FluxExport cannot tell which files are its own. Restore ${RECORD_FILE} from Git`;
  let record: unknown;
  try {
    record = JSON.parse(text);
  } catch {
    throw new InputError(subject, [{ path: RECORD_FILE, message: "is not valid JSON" }]);
  }
  refuse(subject, under(RECORD_FILE, problemsOf(recordSchema, record)));
  return record as ExportRecord;
}
