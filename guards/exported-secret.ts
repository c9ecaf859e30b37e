import { when } from "../core/problems";
import type { Guard } from "./guard";

const FIX = "If it may be public, set it without --secret, or pass it through pulumi.unsecret.";

export const exportedSecret: Guard<"exported"> = {
  name: "exported-secret",
  refuses: "An export that would write a secret outside a Secret.",
  about: "exported",
  judge: async ({ path, isSecret, why }) =>
    when(isSecret, path, `holds a secret, ${why}, so the export would put it into Git in clear. ${FIX}`),
};
