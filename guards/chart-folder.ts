import { when } from "../core/problems";
import type { Guard } from "./guard";

export const chartFolder: Guard<"chartFolder"> = {
  name: "chart-folder",
  refuses: "A folder of charts that lacks a chart, or has several archives of it.",
  about: "chartFolder",
  // The last update's folder stands in for an unknown one, and may have gone.
  reads: ({ path }) => [path],
  judge: async ({ path, folder, name, archives }) =>
    when(
      archives.length !== 1,
      path,
      `${JSON.stringify(folder)} must hold ${name}/Chart.yaml or one ${name}-*.tgz; it has ${archives.length} such archives. ` +
        `For a chart of another name, set chartName${path === "charts" ? " and crdsChartName" : ""}.`,
    ),
};
