import type * as pulumi from "@pulumi/pulumi";
import type { Settings } from "../../core/args/defaults";
import type { Scope } from "./scope";

/** What a component publishes for the packs, which cannot always see its args. */
export type Facts = { [Key in "namespace" | "highAvailability" | "linkerdVersion"]: pulumi.Output<Settings[Key]> };

export function factsOf({ marks }: Scope, settings: Settings): Facts {
  return {
    namespace: marks.output(["namespace"], settings.namespace),
    highAvailability: marks.output(["highAvailability"], settings.highAvailability),
    linkerdVersion: marks.output(["linkerdVersion"], settings.linkerdVersion),
  };
}
