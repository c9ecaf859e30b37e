/** What an unquoted scalar means to kubectl, whose YAML is neither 1.1 nor 1.2. */
import { FAILSAFE_SCHEMA, Type } from "js-yaml";
import { Fault } from "./fault";

type Scalar = string | number | boolean | null;

const spelt = (value: Scalar, words: string): [string, Scalar][] => words.split(" ").map((word) => [word, value]);
const WORDS = new Map([
  ...spelt(true, "y Y yes Yes YES on On ON true True TRUE"),
  ...spelt(false, "n N no No NO off Off OFF false False FALSE"),
  ...spelt(null, "~ null Null NULL"),
  ...spelt(NaN, ".nan .NaN .NAN .inf .Inf .INF +.inf +.Inf +.INF -.inf -.Inf -.INF"),
]);
const LONGEST_WORD = 5;

const DECIMAL = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const WITH_BASE = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+)$/i;

function meaningOf(source: string): Scalar {
  const word = source.length <= LONGEST_WORD ? WORDS.get(source) : undefined;
  if (word !== undefined) return word;
  if (!/^[-+.\d]/.test(source)) return source;
  // After a leading dot, an underscore has to stand between digits.
  const digits = source.replace(source.startsWith(".") ? /(?<=\d)_(?=\d)/g : /_/g, "").replace(/^0b([-+])/, "$10b");
  const [, sign, integer] = WITH_BASE.exec(digits) ?? [];
  const size = integer ? Number(integer.replace(/^0(?=\d)/, "0o")) : Infinity;
  if (size < 2 ** 64) return sign === "-" ? 0 - size : size;
  // Adding zero turns -0 into 0.
  return DECIMAL.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) + 0 : source;
}

/** Starts the keys that stand for `<<`. No text that is read holds half a surrogate pair. */
export const MERGE_KEY = "\ud800<<";
const KEPT_AS_KEY = /^(true|false|0|-?[1-9]\d{0,17}|(?=.{3,6}$)-?(0|[1-9]\d*)\.\d*[1-9])$/;

/** A scalar that kubectl does not read as text. What becomes of it depends on its field, which is known only later. */
export class Unquoted {
  line = 0;

  constructor(
    readonly source: string,
    readonly value: Scalar,
  ) {}

  /** js-yaml calls `toString` on a key only if the key has a tag of its own. */
  get [Symbol.toStringTag](): string {
    return "Unquoted";
  }

  toString(): string {
    if (this.source === "<<") return `${MERGE_KEY}${this.line}`;
    if (KEPT_AS_KEY.test(this.source)) return this.source;
    const kind = this.value === null ? "null" : `a ${typeof this.value}`;
    throw new Fault(
      this.line,
      `has a key that kubectl reads as ${kind}, and so would not keep. Put the key in quotes.`,
    );
  }
}

const construct = (source: string | null): Unquoted => new Unquoted(source ?? "", meaningOf(source ?? "null"));

function tagged(name: string, fits: (value: Scalar) => boolean): Type {
  const resolve = (source: string | null): boolean => fits(construct(source).value);
  return new Type(`tag:yaml.org,2002:${name}`, { kind: "scalar", resolve, construct });
}

export const KUBECTL_SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [
    new Type("unquoted", {
      kind: "scalar",
      resolve: (source: string) => source === "<<" || meaningOf(source) !== source,
      construct,
    }),
  ],
  explicit: [
    tagged("int", Number.isInteger),
    tagged("float", (value) => typeof value === "number"),
    tagged("bool", (value) => typeof value === "boolean"),
    tagged("null", (value) => value === null),
  ],
});
