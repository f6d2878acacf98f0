// Files, and the `spec` of each object that kubectl makes of them. An end-to-end test holds these against kubectl.

export const widget = (spec: string, name = "a") =>
  `apiVersion: example.com/v1\nkind: Widget\nmetadata: { name: ${name} }\nspec: ${spec}\n`;

const json = (name: string, indent?: number | string) =>
  JSON.stringify(
    { apiVersion: "example.com/v1", kind: "Widget", metadata: { name }, spec: `}{"${name}` },
    null,
    indent,
  );

const list = (...items: string[]) => widget(items.map((item) => `\n  - ${item}`).join(""));
const times = <T>(count: number, item: T): T[] => Array(count).fill(item);
const utf16 = (text: string) => Buffer.from(`\uFEFF${text}`, "utf16le");
const TEXTS = [
  "0o8",
  "0b_",
  "_1",
  "._5",
  "+",
  "1.2.3",
  "1Gi",
  "123e4567",
  "0xffffffffffffffffff",
  "1:30",
  "2026-01-01",
];
const THREE = ['}{"a', '}{"b', '}{"c'];

export const SAMPLES: Record<string, [file: string | Buffer, specs: unknown[]]> = {
  "octal numbers": [list("0o644", "0O644", "0644", "-0o17", "0o6_44", "08"), [[420, 420, 420, -15, 420, 8]]],
  "other bases": [list("0x1F", "0X1f", "-0b11", "0B101", "1_000"), [[31, 31, -3, 5, 1000]]],
  floats: [list("1.", ".5", "-1.5e3", "1e1_0", "09.5"), [[1, 0.5, -1500, 1e10, 9.5]]],
  "large numbers that a float carries": [
    list("9007199254740991", "-9007199254740992", "1000000000000000000", "0x1fffffffffffff"),
    [[2 ** 53 - 1, -(2 ** 53), 1e18, 2 ** 53 - 1]],
  ],
  "text that resembles a number": [list(...TEXTS), [TEXTS]],
  "booleans and nulls": [list("y", "Off", "yEs", "~", "nULL"), [[true, false, "yEs", null, "nULL"]]],
  tags: [
    list("!!int 0o17", "!!float 1", "!!str 12", "!!set {a}", "!!omap [a: 1]"),
    [[15, 1, "12", { a: null }, [{ a: 1 }]]],
  ],
  "keys that are not text": [
    widget("{ 9223372036854775807: a, 0o10: b, no: c }"),
    [{ "9223372036854775807": "a", 8: "b", false: "c" }],
  ],
  "a repeated key": [widget("{ a: 1, a: 2 }"), [{ a: 2 }]],
  "a comment with no space before it": [widget('"a"# b'), ["a"]],
  "merges, in their order": [
    list("{ <<: { a: 1 }, a: 2 }", "{ a: 1, <<: { a: 2 } }", "{ <<: [{ a: 2 }, { a: 1 }] }", '{ "<<": 1 }'),
    [[{ a: 2 }, { a: 2 }, { a: 2 }, { "<<": 1 }]],
  ],
  "100 uses of an anchor": [list("&a x", ...times(100, "*a")), [times(101, "x")]],
  "1,000 merges of an anchor": [list("&a { b: 1 }", ...times(1000, "{ <<: *a }")), [times(1001, { b: 1 })]],
  "anchors within anchors": [
    list("&a x", `&b [${times(20, "*a")}]`, ...times(20, "*b")),
    [["x", ...times(21, times(20, "x"))]],
  ],
  "UTF-16 from PowerShell": [utf16(widget("|\n  café\n  😀").replaceAll("\n", "\r\n")), ["café\n😀\n"]],
  "big-endian UTF-16": [utf16(widget("café")).swap16(), ["café"]],
  "Latin-1 in a comment": [Buffer.from(`# café\n${widget("a")}`, "latin1"), ["a"]],
  "joined files with byte order marks": [`\uFEFF${widget("a")}---\n\uFEFF${widget("b", "b")}`, ["a", "b"]],
  "JSON objects with nothing between them": [json("a") + json("b") + json("c"), THREE],
  "JSON lines": [`${json("a")}\n${json("b")}\n${json("c")}\n`, THREE],
  "indented JSON objects": [`${json("a", 2)}\n\n${json("b", "\t")} ${json("c", 4)}`, THREE],
  "JSON objects in UTF-16": [utf16([json("a", 2), json("b", 2), json("c", 2)].join("\n")), THREE],
  "a list of one kind": [
    '{ "apiVersion": "example.com/v1", "kind": "WidgetList", "items": [{ "metadata": { "name": "a" }, "spec": 1 }] }',
    [1],
  ],
  "an empty list": [`${widget("a")}---\napiVersion: v1\nkind: List\nitems:\n`, ["a"]],
};
