import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { mapLeaves } from "../../../components/base/merge";
import { pathTo } from "../../../components/base/problem";
import { UNKNOWN } from "../../../components/base/unknown";
import { parseRequest } from "../../../components/rules/parse";
import {
  FARGATE_PROFILE_ARGS,
  SERVICE_ARGS,
  SentRequest,
  TASK_DEFINITION_ARGS,
} from "../../../components/rules/provider-args";

const declarations = (file: string) =>
  readFileSync(join(dirname(require.resolve("@pulumi/aws")), `${file}.d.ts`), "utf8");

/** Arguments with every field that the installed provider declares for the interface `name`. */
function everyField(source: string, name: string, nested: string): Record<string, unknown> {
  const body = new RegExp(`^( *)(?:export )?interface ${name} \\{([^]*?)^\\1\\}`, "m").exec(source)![2]!;
  const members = body.replace(/\/\*\*[\s\S]*?\*\//g, "").matchAll(/(\w+)\??: ((?:\{[^}]*\}|[^;])+);/g);
  return Object.fromEntries(
    [...members].map(([, field, type = ""]) => {
      const inner = /inputs\.\w+\.(\w+)/.exec(type)?.[1];
      const scalar = type.includes("<number") ? 7 : type.includes("<boolean") || "7";
      const value = inner ? everyField(nested, inner, nested) : type.includes("[key") ? { key: "7" } : scalar;
      return [field, type.includes("[]") ? [value] : value];
    }),
  );
}

function leafPaths(value: unknown): string[] {
  const paths: string[] = [];
  mapLeaves(value, (_, path) => paths.push(pathTo("", ...path)));
  return paths;
}

describe("the request that the provider sends", () => {
  const resources = [
    [
      "ecs/service",
      "ServiceArgs",
      SERVICE_ARGS,
      ["forceDelete", "forceNewDeployment", "region", "sigintRollback", "triggers", "waitForSteadyState"],
    ],
    ["ecs/taskDefinition", "TaskDefinitionArgs", TASK_DEFINITION_ARGS, ["region", "skipDestroy", "trackLatest"]],
    ["eks/fargateProfile", "FargateProfileArgs", FARGATE_PROFILE_ARGS, ["region"]],
  ] as const;
  for (const [file, name, mapping, providerOnly] of resources) {
    it(`has every field of ${name}, except those that are for the provider itself`, () => {
      const inputs = declarations("types/input");
      const nested = inputs.slice(inputs.indexOf(`namespace ${dirname(file)} {`));
      const args = everyField(declarations(file), name, nested);
      const sent = new SentRequest({ ...mapping, effective: (all) => all }, args);
      const mapped = leafPaths(sent.request).map((path) => sent.argumentPath(path));
      const unmapped = leafPaths(args).filter((path) => !mapped.includes(path));
      assert.deepEqual(
        unmapped.map((path) => path.replace(/\.key$/, "")),
        providerOnly,
      );
      const findings: any[] = [];
      parseRequest(mapping.request as any, sent.request, "", findings);
      assert.deepEqual(
        findings.filter(({ rule, path }) => rule !== "field-value" && path !== "containerDefinitions"),
        [],
      );
    });
  }

  const sentFor = (args: object) => new SentRequest(SERVICE_ARGS, args).request;

  it("gives a daemon no count and no maximum, and a minimum other than the provider's default", () => {
    const daemon = { name: "a", schedulingStrategy: "DAEMON", desiredCount: 2, deploymentMaximumPercent: 200 };
    const least = { serviceName: "a", schedulingStrategy: "DAEMON" };
    assert.deepEqual(sentFor({ ...daemon, deploymentMinimumHealthyPercent: 100 }), least);
    assert.deepEqual(sentFor({ ...daemon, deploymentMinimumHealthyPercent: 50 }), {
      ...least,
      deploymentConfiguration: { minimumHealthyPercent: 50 },
    });
  });

  it("gathers the deployment's settings, with those of the chosen strategy only", () => {
    const strategies = {
      linearConfiguration: { stepPercent: 1 },
      canaryConfiguration: { canaryBakeTimeInMinutes: "5" },
    };
    const args = { deploymentMaximumPercent: 150, deploymentConfiguration: { strategy: "CANARY", ...strategies } };
    assert.deepEqual(sentFor(args).deploymentConfiguration, {
      maximumPercent: 150,
      strategy: "CANARY",
      canaryConfiguration: { canaryBakeTimeInMinutes: 5 },
    });
    assert.deepEqual(sentFor({ ...args, deploymentConfiguration: UNKNOWN }).deploymentConfiguration, {
      maximumPercent: 150,
      strategy: UNKNOWN,
    });
  });

  it("leaves out empty text, reserved tags and the fields of a newer provider", () => {
    assert.deepEqual(sentFor({ platformVersion: "", tags: { "aws:a": "b", c: "" }, newer: true }), {
      serviceName: UNKNOWN,
      desiredCount: 0,
      tags: [{ key: "c", value: "" }],
    });
  });
});
