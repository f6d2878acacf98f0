import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { gunzipSync } from "node:zlib";
import { UNKNOWN } from "../../../components/base/unknown";
import { RegistryClient } from "../../../components/provider/registry/client";
import type { Inputs } from "../../../components/provider/registry/inputs";
import { registryTar, type State } from "../../../components/provider/registry/kind";
import { ecrRegionOf, parseRepository } from "../../../components/provider/registry/repository";
import { refusalOf } from "../../../components/provider/registry/session";
import { gzipped, type Image, writeArchive, zstd } from "./archives";
import { Aws, Registry, Server, sha256 } from "./servers";

describe("pushing an archive to a registry", () => {
  let folder: string;
  let registry: Registry;
  let other: Server;
  let aws: Aws;
  let archives = 0;
  const credentials = { username: "ci", password: "pass:word" };
  const basic = `Basic ${btoa("ci:pass:word")}`;

  beforeEach(async () => {
    folder = mkdtempSync(join(tmpdir(), "longshore-test-"));
    [registry, other, aws] = await Promise.all([new Registry().start(), new Server().start(), new Aws().start()]);
  });
  afterEach(() => {
    for (const server of [registry, other, aws]) server.stop();
    rmSync(folder, { recursive: true });
  });

  async function archive(...images: Image[]) {
    const file = join(folder, `${archives++}.tar`);
    await writeArchive(file, ...images);
    return file;
  }
  const check = (given: Partial<Inputs>) =>
    registryTar.check({ paths: [], repository: `${registry.host}/team/app`, ...given }, {});
  async function inputsOf(image: Image = { layers: ["base"] }, more: Partial<Inputs> = {}) {
    const { inputs, problems } = await check({ paths: [await archive(image)], ...more });
    assert.equal(problems, undefined);
    return inputs!;
  }
  const push = async (image?: Image, more?: Partial<Inputs>) =>
    (await registryTar.create(await inputsOf(image, more))).state;
  const manifestOf = (state: State) => JSON.parse(registry.manifests.get(state.digest)!.toString());
  const NO_CHANGE = { updates: [], replaces: [] };

  for (const [name, store] of Object.entries({ plain: undefined, gzip: gzipped, zstd })) {
    it(`pushes ${name} layers as gzip, with their true sizes and each once`, async () => {
      const state = await push({ layers: ["base", "app", "base"], store });
      const { config, layers } = manifestOf(state);
      const stored = layers.map(({ digest }: any) => registry.blobs.get(digest));
      assert.deepEqual(
        stored.map((blob: Buffer) => gunzipSync(blob).toString()),
        ["base", "app", "base"],
      );
      assert.deepEqual(
        layers.map(({ size }: any) => size),
        stored.map((blob: Buffer) => blob.length),
      );
      assert.ok(layers.every(({ mediaType }: any) => mediaType.endsWith("tar+gzip")));
      assert.equal(config.size, registry.blobs.get(state.imageId)?.length);
      assert.equal(registry.uploads.length, 3);
      assert.equal(state.reference, `${registry.host}/team/app@${sha256(registry.manifests.get(state.tags[0]!)!)}`);
    });
  }

  it("sends only the new layer of a changed image, however the others are packed, and keeps the old image", async () => {
    const first = await push({ layers: ["base", "one"], store: gzipped });
    const inputs = await inputsOf({ layers: ["base", "two"] });
    assert.deepEqual(await registryTar.diff(first, inputs), { updates: ["imageId", "tags"], replaces: [] });
    registry.seen.length = 0;
    const second = await registryTar.update(first, inputs);
    assert.equal(registry.uploads.length, 2);
    assert.deepEqual(manifestOf(second).layers[0], manifestOf(first).layers[0]);
    await registryTar.delete(second);
    assert.deepEqual([await registryTar.read(first), await registryTar.read(second)], [first, second]);
  });

  it("adopts an earlier push of the image, also under immutable tags, and replaces a blob that was lost", async () => {
    registry.immutable = true;
    const first = await push({ layers: ["base", "app"] }, { repositoryTags: ["1.0"] });
    registry.seen.length = 0;
    assert.deepEqual(await push({ layers: ["base", "app"], store: gzipped }, { repositoryTags: ["1.0"] }), first);
    assert.deepEqual(
      registry.seen.filter(({ method }) => method.startsWith("P")),
      [],
    );
    registry.blobs.delete(manifestOf(first).layers[1].digest);
    assert.equal((await push({ layers: ["base", "app"] })).digest, first.digest);
    assert.equal(registry.uploads.length, 1);
    await assert.rejects(
      push({ layers: ["new"] }, { repositoryTags: ["1.0"] }),
      /set the tag 1\.0.*TAG_INVALID: immutable/,
    );
  });

  it("takes the image for its identity, not the file, and replaces only for another repository", async () => {
    const state = await push(undefined, { repositoryTags: ["b", "a"] });
    const inputs = await inputsOf(undefined, { repositoryTags: ["a", "b"] });
    assert.deepEqual(await registryTar.diff(state, inputs), NO_CHANGE);
    assert.ok(!JSON.stringify(state).includes(folder));
    assert.deepEqual((await registryTar.diff(state, { ...inputs, repository: UNKNOWN })).replaces, ["repository"]);
    assert.deepEqual(await registryTar.diff(state, { ...inputs, credentials }), {
      updates: ["credentials"],
      replaces: [],
    });
  });

  it("sees a moved tag and a deleted image on refresh, and takes no failure for a deletion", async () => {
    const inputs = await inputsOf(undefined, { repositoryTags: ["live"] });
    const { state } = await registryTar.create(inputs);
    await push({ layers: ["other"] }, { repositoryTags: ["live"] });
    const drifted = (await registryTar.read(state))!;
    assert.deepEqual((await registryTar.diff(drifted, inputs)).updates, ["tags"]);
    assert.deepEqual(await registryTar.read(await registryTar.update(drifted, inputs)), state);
    registry.manifests.delete(state.digest);
    assert.equal(await registryTar.read(state), undefined);
    registry.intercept = () => [404];
    await assert.rejects(registryTar.read(state), /could not sign in to .* HTTP 404/);
  });

  it("tags nothing when a layer is corrupt, or when the archive changes after the check", async () => {
    for (const store of [() => Buffer.from("else"), () => gzipped(Buffer.from("else"))]) {
      await assert.rejects(push({ layers: ["base"], store }), /cannot be used: its blobs.* is corrupt/);
    }
    const inputs = await inputsOf();
    await writeArchive(inputs.paths[0]!, { layers: ["rebuilt"] });
    await assert.rejects(registryTar.create(inputs), /changed during the deployment/);
    assert.equal(registry.manifests.size, 0);
  });

  it("goes on after a cut connection and after throttling", async () => {
    const faults = new Map<string, any>([
      ["PUT", "cut"],
      ["HEAD", [429]],
    ]);
    registry.intercept = ({ method }) => [faults.get(method), faults.delete(method)][0];
    const state = await push();
    assert.equal(faults.size, 0);
    assert.equal(gunzipSync(registry.blobs.get(manifestOf(state).layers[0].digest)!).toString(), "base");
  });

  it("waits as long as a throttling registry asks, up to a minute", async () => {
    const waitFor = (after?: string) =>
      (refusalOf({ status: 429, headers: { "retry-after": after }, body: Buffer.alloc(0) }, "push") as any).wait;
    const asked = [undefined, "later", "7", "3600", new Date(0).toUTCString(), new Date(2 ** 45).toUTCString()];
    assert.deepEqual(asked.map(waitFor), [0, 0, 7000, 60_000, 0, 60_000]);
    const opensAt = Date.now() + 900;
    registry.intercept = () => (Date.now() < opensAt ? [429, { "retry-after": "1" }] : undefined);
    const repository = { host: registry.host, name: "a" };
    const client = await RegistryClient.connect(
      { repository, actions: "pull", plainHttp: true, idleTimeout: 5000 },
      [1],
    );
    assert.equal(await client.manifest("none"), undefined);
  });

  it("gives up on a registry that is down, silent, or redirects in a circle", async () => {
    const connect = (host: string, idleTimeout = 5000) =>
      RegistryClient.connect({ repository: { host, name: "a" }, actions: "pull", plainHttp: true, idleTimeout }, [1]);
    registry.intercept = () => [307, { location: "/v2/" }];
    await assert.rejects(connect(registry.host), /redirects without end/);
    registry.intercept = () => [200, { "content-length": "9" }, "half"];
    await assert.rejects(connect(registry.host, 30), /no progress for 0\.03 s/);
    other.stop();
    await assert.rejects(connect(other.host), /cannot reach .*ECONNREFUSED/);
  });

  describe("signing in", () => {
    it("answers a basic challenge, and says what to do when it cannot", async () => {
      registry.auth = { accepts: basic, challenge: 'Basic realm="r"' };
      await push(undefined, { credentials });
      await assert.rejects(push(), /asks for a user name and password\. Give credentials/);
      const wrong = push(undefined, { credentials: { username: "ci", password: "hunter2" } });
      await assert.rejects(
        wrong,
        ({ message }) => /HTTP 401.*Check the credentials/.test(message) && !/hunter2/.test(message),
      );
    });

    it("gets a token for just this repository, and another when it expires in mid-push", async () => {
      const challenge = `Bearer realm="http://${other.host}/token",service="the,registry",scope="a,b"`;
      registry.auth = { accepts: "Bearer t1", challenge };
      other.intercept = () => [200, {}, JSON.stringify({ access_token: registry.auth?.accepts.slice(7) })];
      registry.intercept = ({ method }) => {
        if (method === "PUT") registry.auth = { accepts: "Bearer t2", challenge };
        return undefined;
      };
      const state = await push(undefined, { credentials });
      await registryTar.read(state);
      assert.deepEqual(
        other.seen.map(({ url, headers }) => [...url.searchParams.values(), headers.authorization]),
        ["pull,push", "pull,push", "pull"].map((actions) => ["the,registry", `repository:team/app:${actions}`, basic]),
      );
      assert.doesNotMatch(JSON.stringify(state), /"t[12]"|Bearer/);
      other.intercept = () => [200, {}, "{}"];
      await assert.rejects(registryTar.read(state), /answered without a token/);
    });

    it("keeps its credentials from the storage that a registry redirects to", async () => {
      registry.auth = { accepts: basic, challenge: "Basic" };
      registry.intercept = ({ method }) =>
        method === "HEAD" ? [307, { location: `http://${other.host}/blob` }] : undefined;
      await push(undefined, { credentials });
      assert.deepEqual(new Set(other.seen.map(({ headers }) => headers.authorization)), new Set([undefined]));
    });

    const viaEcr = (identity: object, key: string) => {
      registry.auth = { accepts: `Basic ${btoa(`AWS:token:${key}`)}`, challenge: "Basic" };
      const endpoints = [{ ecr: `http://${aws.host}`, sts: `http://${aws.host}` }];
      return push(undefined, { ecrRegion: "eu-west-1", aws: { ...identity, endpoints } });
    };

    it("assumes the provider's roles in order for an ECR token, stores none, and gets another to refresh", async () => {
      const assumeRoles = [{ roleArn: "role/HUB" }, { roleArn: "role/SPOKE", externalId: "x1", tags: { team: "a" } }];
      const state = await viaEcr({ accessKey: "USER", secretKey: "s", assumeRoles }, "SPOKE");
      assert.deepEqual(
        aws.calls.map(({ action, key, region }) => `${action} ${key} ${region}`),
        ["AssumeRole USER eu-west-1", "AssumeRole HUB eu-west-1", "GetAuthorizationToken SPOKE eu-west-1"],
      );
      assert.deepEqual([aws.calls[1]?.form.ExternalId, aws.calls[1]?.form["Tags.member.1.Key"]], ["x1", "team"]);
      assert.doesNotMatch(JSON.stringify(state), /token/i);
      assert.deepEqual(await registryTar.read(state), state);
      assert.equal(aws.calls.length, 6);
    });

    it("uses the provider's profile or web identity, and names it when AWS refuses", async () => {
      const file = join(folder, "aws");
      writeFileSync(file, "[prod]\naws_access_key_id = PROFILE\naws_secret_access_key = s\n");
      const profile = { profile: "prod", sharedCredentialsFiles: [file] };
      await viaEcr(profile, "PROFILE");
      writeFileSync(`${file}.jwt`, "the-jwt\n");
      await viaEcr({ assumeRoleWithWebIdentity: { roleArn: "role/CI", webIdentityTokenFile: `${file}.jwt` } }, "CI");
      assert.equal(aws.calls[1]?.form.WebIdentityToken, "the-jwt");
      aws.intercept = () => [400, {}, '{"__type":"AccessDeniedException","message":"denied"}'];
      await assert.rejects(
        viaEcr(profile, ""),
        /ECR token in eu-west-1 as prod: denied\. It needs ecr:GetAuthorizationToken/,
      );
    });

    it("keeps AWS keys out of the state of any other registry", async () => {
      assert.equal((await push(undefined, { aws: { accessKey: "USER", secretKey: "s" } })).aws, undefined);
    });

    it("knows ECR and Docker Hub by their names", () => {
      const hosts = [
        "dkr.ecr.us-east-1.amazonaws.com",
        "dkr.ecr.cn-north-1.amazonaws.com.cn",
        "dkr-ecr.eu-west-1.on.aws",
      ];
      const regions = [...hosts, `${hosts[0]}.example.com`].map((host) => ecrRegionOf(`123456789012.${host}/app`));
      assert.deepEqual(regions, ["us-east-1", "cn-north-1", "eu-west-1", undefined]);
      assert.deepEqual(parseRepository("docker.io/team/app"), { host: "registry-1.docker.io", name: "team/app" });
    });
  });

  describe("checking", () => {
    const ECR = "123456789012.dkr.ecr.us-east-1.amazonaws.com/app";
    const FAULTS: [Partial<Inputs>, RegExp][] = [
      [{ repository: "team/app" }, /^repository: "team\/app" names no registry/],
      [{ repository: "https://r.example.com/app" }, /^repository: .* is a URL/],
      [{ repository: "me:hunter2@r.example.com/app" }, /^repository: holds a user name or password/],
      [{ repository: "r.example.com:99999/app" }, /^repository: .* invalid host or port/],
      [{ repository: "r.example.com:5000/app:1" }, /^repository: .* has a tag or digest/],
      [{ repository: `r.example.com:5000/app@${sha256("")}` }, /^repository: .* has a tag or digest/],
      [{ repository: "r.example.com/../App" }, /^repository: .* not a valid name/],
      [{ repositoryTags: ["ok", "a/b"] }, /^repositoryTags\[1\]: "a\/b" is not a tag/],
      [{ platform: "arm64" }, /^platform: "arm64" is not a platform/],
      [{ credentials: { username: "a:b", password: "p" } }, /^credentials.username/],
      [{ credentials: { username: "a", password: "" } }, /^credentials.password: is empty/],
      [{ credentials, ecrRegion: "us-east-1" }, /^ecrRegion: has no effect/],
      [{ caCertificate: "ca.pem" }, /^caCertificate: is not PEM/],
      [{ caCertificate: rootCertificates[0], plainHttp: true }, /^caCertificate: has no effect/],
      [{ repository: ECR, plainHttp: true }, /^plainHttp: would send an ECR token in the clear/],
      [{ paths: ["a.tar", "b.tar"] }, /^path: The archive "a.tar" .*does not exist.*\nThe archive "b.tar"/],
    ];
    for (const [given, expected] of FAULTS) {
      it(`refuses ${JSON.stringify(given).slice(0, 70)}`, async () => {
        const { problems = [] } = await check(given);
        assert.match(problems.map(({ path, message }) => `${path}: ${message}`).join(), expected);
      });
    }

    it("chooses among candidates, images and platforms", async () => {
      const file = join(folder, "many.tar");
      const images = [{ layers: ["a"] }, { layers: ["b"], architecture: "arm64" }, { layers: ["c"], tag: "tool:2" }];
      const ids = await writeArchive(file, ...images);
      const chosen = async (more: Partial<Inputs>) => {
        const { inputs, problems } = await check({ paths: ["missing.tar", file], ...more });
        return inputs?.imageId ?? problems![0]!.message;
      };
      assert.equal(await chosen({ tag: "tool:2" }), ids[2]);
      assert.equal(await chosen({ tag: "app:1", platform: "linux/arm64" }), ids[1]);
      assert.equal(await chosen({ tag: UNKNOWN }), UNKNOWN);
      assert.match(await chosen({ tag: "app:1" }), /linux\/amd64 and linux\/arm64\. Choose one with `platform`/);
      assert.match(await chosen({ tag: "tool:2", platform: "linux/arm64" }), /is for linux\/amd64, not linux\/arm64/);
    });
  });
});
