/** One chart that a resource installs without showing its objects, whichever tool does the work. */
import type { Subject } from "../finding";
import type { Place, StackObject } from "../stack/objects";
import type { Resource } from "../stack/resources";
import type { Fields } from "../stack/unknown";
import type { LocalChart } from "./local";
import type { Layer } from "./values";

/** The provider leaves a value that is unknown out of a Release's inputs. Which absent ones may be of that kind. */
export type Omitted = "none" | "certificates" | "any";

export interface ChartUse {
  readonly subject: Subject;
  readonly resource: Resource;
  /** The chart's name, path or URL, if it is known. */
  readonly reference?: string;
  /** The chart is a folder in Git or a bucket, which can hold anything under any name. */
  readonly isFolder?: boolean;
  /** The chart itself, where it is on this machine. */
  readonly local?: LocalChart;
  /** The chart's version, or a range. */
  readonly version?: string;
  readonly appVersion?: string;
  /** The chart has been seen to make one of Linkerd's webhook configurations. */
  readonly madeWebhooks?: boolean;
  readonly namespace: unknown;
  readonly namespaceLabels?: Fields;
  /** Set if the objects go to another cluster than the resource does. */
  readonly destination?: string;
  /** Lowest first. */
  readonly layers: readonly Layer[];
  readonly omitsCertificates?: boolean;
  /** Set if there is a post-renderer. */
  rewrites?(kind: string): boolean;
}

/** What a reader may ask of the rest of the stack. */
export interface Surroundings {
  find(place: Place): StackObject | undefined;
  omittedFrom(release: Resource): Omitted;
  /** Undefined until the whole stack is there. */
  outputsOf(resource: Resource): unknown;
  /** The chart in a folder or an archive that the program names. */
  readChart(reference: string): LocalChart | undefined;
}

export function resourceOf({ owners, patches }: StackObject): Resource {
  return [...owners, ...patches].at(-1)!.resource;
}
