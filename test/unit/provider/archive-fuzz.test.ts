// LONGSHORE_FUZZ_RUNS and LONGSHORE_FUZZ_SEED make it a long run.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import fc from "fast-check";
import { ArchiveError, decompress, selectImages } from "../../../components/provider/archive";
import { fileHeader } from "../../../components/provider/archive/tar-headers";
import {
  digestOf,
  type Entry,
  layoutEntries,
  modelOf,
  openBytes,
  packed,
  savedEntries,
  tarOf,
} from "./support/archives";

const settings = {
  numRuns: Number(process.env.LONGSHORE_FUZZ_RUNS ?? 100),
  seed: Number(process.env.LONGSHORE_FUZZ_SEED ?? 1),
};

/** Reads all that a provider would. The only way to fail is an `ArchiveError`, and whatever is accepted is sound. */
async function survives(bytes: Buffer, piece?: number) {
  try {
    const archive = await openBytes(bytes, piece);
    for (const image of archive.images) {
      assert.equal(image.id, digestOf(image.config));
      for await (const [layer, chunks] of archive.readLayers(image.layers)) {
        for await (const chunk of decompress(chunks, layer.compression)) assert.ok(chunk.length <= 2 ** 21);
      }
    }
    selectImages(archive);
  } catch (error) {
    if (!(error instanceof ArchiveError)) throw error;
  }
}

/** Makes the checksums of all that looks like a header right again, so that a changed field is acted on. */
function withChecksums(tar: Buffer): Buffer {
  for (let at = 0; at + 512 <= tar.length; at += 512) {
    if (tar.toString("latin1", at + 257, at + 262) !== "ustar") continue;
    const sum = tar
      .fill(" ", at + 148, at + 156)
      .subarray(at, at + 512)
      .reduce((total, byte) => total + byte, 0);
    tar.write(`${sum.toString(8).padStart(6, "0")}\0`, at + 148);
  }
  return tar;
}

describe("the archive reader, fuzzed", function () {
  this.timeout(20_000 + settings.numRuns * 100);
  let samples: Entry[][];
  before(async () => {
    const model = await modelOf("app:1", ["a", "b", "a"]);
    samples = [
      [["é".repeat(150), "x"], ...savedEntries([model])],
      layoutEntries([model], { saved: true }),
      layoutEntries([model], { layers: "gzip", nested: true }),
      layoutEntries([model], { layers: "zstd" }),
    ];
  });
  const sample = fc.nat(3).map((at) => samples[at]!);
  const packing = fc.constantFrom("none", "gzip", "zstd");
  const byte = fc.oneof(fc.nat(255), fc.constantFrom(0, 0x80, 0xff, ...Buffer.from("01257xLKg./")));

  it("survives changed and missing bytes", async () => {
    const real = fs.readFileSync(path.join(__dirname, "fixtures/gnu.tar.zst"));
    const edits = fc.array(fc.tuple(fc.nat(), byte), { maxLength: 6 });
    await fc.assert(
      fc.asyncProperty(
        fc.option(sample),
        packing,
        edits,
        fc.option(fc.nat(), { freq: 2 }),
        async (entries, how, changes, cut) => {
          const bytes = entries ? packed(await tarOf(entries), how) : Buffer.from(real);
          for (const [at, value] of changes) bytes[at % bytes.length] = value;
          await survives(bytes.subarray(0, cut === null ? undefined : cut % bytes.length), 700);
        },
      ),
      settings,
    );
  });

  it("survives any value in a tar header", async () => {
    const field = fc.oneof(fc.nat(511), fc.integer({ min: 124, max: 135 }), fc.constant(156));
    await fc.assert(
      fc.asyncProperty(sample, packing, fc.array(fc.tuple(fc.nat(40), field, byte)), async (entries, how, changes) => {
        const tar = await tarOf(entries);
        for (const [block, at, value] of changes) tar[(block * 512 + at) % tar.length] = value;
        await survives(packed(withChecksums(tar), how));
      }),
      settings,
    );
  });

  it("survives any value in a manifest or a config", async () => {
    const model = await modelOf("app:1", ["a"]);
    const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom("../../etc/passwd", "index.json", "\0", ""));
    await fc.assert(
      fc.asyncProperty(sample, fc.nat(30), value, async (entries, target, replacement) => {
        const changed = (text: unknown) => {
          let seen = 0;
          return JSON.stringify(JSON.parse(String(text)), (_, old) => (seen++ === target ? replacement : old));
        };
        await survives(
          await tarOf(entries.map(([name, old]) => [name, /^(index|manifest)/.test(name) ? changed(old) : old])),
        );
        await survives(await tarOf(savedEntries([{ ...model, config: changed(model.config) }])));
      }),
      settings,
    );
  });

  it("gives up on an index that fans out without end, and on a huge manifest or pax header", async () => {
    const entries: Entry[] = [];
    let index = JSON.stringify({ manifests: [] });
    for (let depth = 0; depth < 30; depth++) {
      entries.push([`blobs/sha256/${digestOf(index).slice(7)}`, index]);
      index = JSON.stringify({ manifests: Array(5).fill({ digest: digestOf(index), size: index.length }) });
    }
    await assert.rejects(openBytes(await tarOf([...entries, ["index.json", index]])), /too many manifests/);
    await assert.rejects(
      openBytes(await tarOf([["manifest.json", Buffer.alloc(9e6, " ")]])),
      /too large to be a manifest/,
    );
    await assert.rejects(openBytes(withChecksums(fileHeader("pax", 2 ** 32).fill("x", 156, 157))), /not a tar file/);
  });

  it("refuses a zstd frame that asks for a huge window, wherever it comes", async () => {
    const tar = await tarOf(samples[0]!);
    const frames = [packed(tar.subarray(0, 1000), "zstd"), packed(tar.subarray(1000), "zstd")];
    const skippable = Buffer.from("502a4d18020000006869", "hex");
    for (const piece of [3, 65_536]) {
      assert.equal(
        (await openBytes(Buffer.concat([skippable, frames[0]!, skippable, frames[1]!]), piece)).images.length,
        1,
      );
      const huge = Buffer.from(frames[1]!).fill(0xa0, 5, 6);
      await assert.rejects(openBytes(Buffer.concat([frames[0]!, huge]), piece), /window above 128 MiB/);
    }
  });
});
