import { when } from "../core/problems";
import type { Guard } from "./guard";

const RENDERING =
  "would write patches as whole objects, and private keys in clear. Remove it; the stacks' export setting delivers through Git.";
const CLIENT_SIDE =
  "false is not supported: patches need server-side apply, and without it deleting a patch deletes its target. " +
  "Remove the setting (or PULUMI_K8S_ENABLE_SERVER_SIDE_APPLY), or pass a provider of its own.";

export const providerSettings: Guard<"patch"> = {
  name: "provider-settings",
  refuses: "A provider without server-side apply, or with `renderYamlToDirectory`.",
  about: "patch",
  async judge(_, evidence) {
    const { renderYamlToDirectory, enableServerSideApply } = await evidence.provider();
    if (renderYamlToDirectory) return when(true, "provider.renderYamlToDirectory", RENDERING);
    return when(String(enableServerSideApply) === "false", "provider.enableServerSideApply", CLIENT_SIDE);
  },
};
