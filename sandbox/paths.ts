import * as path from "node:path";

/** The checkout that this sandbox belongs to. */
export const ROOT = path.dirname(__dirname);
export const STACKS_DIR = path.join(ROOT, "stacks");
