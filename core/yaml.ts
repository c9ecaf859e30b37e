import { parse, type Tags } from "yaml";

/** Go's parser leaves a date, and a number with colons, as text. */
const withoutTimes = (tags: Tags): Tags =>
  tags.filter((tag) => typeof tag === "string" || !(tag.tag.endsWith(":timestamp") || tag.format === "TIME"));

/**
 * Plain YAML as kubectl and Helm read it: version 1.1, where the last of two equal keys wins. Empty text is an empty map.
 * Text that cannot be read is undefined, because the parser's message would quote it, secrets and all. `lenient` takes
 * the first document and reads past syntax errors, some of which Go accepts.
 */
export function readYaml(text: string, { lenient = false } = {}): unknown {
  const logLevel = lenient ? "silent" : "error";
  try {
    return parse(text, { version: "1.1", uniqueKeys: false, customTags: withoutTimes, logLevel }) ?? {};
  } catch {
    return undefined;
  }
}
