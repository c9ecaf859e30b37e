import { ComponentProvider, getPulumiComponents } from "@pulumi/pulumi/provider/experimental/provider";
import * as linkerd from "../../index";
import { ROOT } from "../../sandbox/paths";

/** The schema that `pulumi package add` gets, from the same code in Pulumi's SDK. */
export async function inferSchema() {
  const components = getPulumiComponents(linkerd);
  const provider = new ComponentProvider({ name: "linkerd", namespace: "meshwright", dirname: ROOT, components });
  return JSON.parse(await provider.getSchema());
}
