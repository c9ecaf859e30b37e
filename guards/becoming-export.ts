import { count, when } from "../core/problems";
import { ownedObjectOf } from "../core/state";
import type { Guard } from "./guard";

export const becomingExport: Guard<"component"> = {
  name: "becoming-export",
  refuses: "Turning a deployed component into an export, which would delete its objects in the cluster.",
  about: "component",
  async judge({ isExport }, evidence) {
    if (!isExport) return [];
    const live = (await evidence.state()).own.flatMap(ownedObjectOf);
    return when(
      live.length > 0,
      "provider",
      `is now an export's, and the update would delete the ${count(live.length, "object")} that this component has in a cluster. ` +
        "To hand them over, first run one update under the cluster's provider with the option retainOnDelete.",
    );
  },
};
