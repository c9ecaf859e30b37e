/** The table of faults on which the packs and the real `linkerd check` are compared. */
import * as path from "node:path";
import { TestInstall } from "../linkerd-install";
import { HA_FAULTS } from "./ha";
import { IDENTITY_FAULTS } from "./identity";
import { WEBHOOK_FAULTS } from "./webhooks";

export const FAULTS = [...HA_FAULTS, ...IDENTITY_FAULTS, ...WEBHOOK_FAULTS];

/** What `linkerd check` said: by fault, version and side, each check that did not pass as `<result> <hint>`. */
export const VERDICTS_FILE = path.join(__dirname, "verdicts.json");

export async function installWith(fault, side: "broken" | "healthy", version) {
  const install = await TestInstall.create(version);
  await fault[side]?.(install);
  return install;
}
