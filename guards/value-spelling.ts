import { isDeepStrictEqual } from "node:util";
import type { Manifest } from "../core/kubernetes/manifest";
import { LINKERD_CONFIG_MAP } from "../core/linkerd/names";
import { nearMisses } from "../core/linkerd/values/spelling";
import { without } from "../core/linkerd/values/tree";
import { valueAt } from "../core/overlay/paths";
import { when } from "../core/problems";
import { configuredValues } from "../core/rotation/live";
import type { Guard } from "./guard";

const isConfig = ({ metadata }: Manifest): boolean => metadata.name === LINKERD_CONFIG_MAP;

export const valueSpelling: Guard<"values"> = {
  name: "value-spelling",
  refuses: "A chart value that nearly is one which the chart reads, and that changes nothing.",
  about: "values",
  async judge({ path: arg, chart, values, own, render }) {
    const problems = nearMisses(chart, values, own).map(async ({ path, guess }) => {
      // A later or a vendor's chart may have this very key.
      const [whole = [], rest = []] = render ? await Promise.all([values, without(values, path)].map(render)) : [];
      const hasDefault = valueAt(configuredValues(rest.find(isConfig)), ...path) !== undefined;
      const objects = [whole, rest].map((all) => all.filter((object) => !isConfig(object)));
      const isRead = hasDefault || !isDeepStrictEqual(objects[0], objects[1]);
      return when(!isRead, `${arg}.${path.join(".")}`, `is not a value of the chart ${chart}. Did you mean ${guess}?`);
    });
    return (await Promise.all(problems)).flat();
  },
};
