// What an execution role needs, read from a task definition. Pure: a value that is not known yet grants nothing.

import type { PolicyStatement } from "../../daemon/statements";
import type { EcsContainerDefinition } from "../container/container";
import type { EcsTaskRequest } from "./request";

/** Where a name that is not an ARN points. */
export interface Home {
  partition: string;
  region: string;
  account: string;
}

/** All that a task names and that ECS reads on its behalf. It leaves out variables, which may be secret. */
export interface Named {
  images: unknown[];
  /** Secrets or parameters, of which a bare name is a parameter's. */
  valueFroms: unknown[];
  /** Secrets, of which a bare name is a secret's. */
  logins: unknown[];
  /** S3 objects, or parameters for credential specs. */
  files: unknown[];
  credentialSpecs: unknown[];
  logGroups: { name: unknown; region: unknown; create: unknown }[];
}

/** What a task's containers and volumes name. Values pass through unread, so they may be `Output`s. */
export function namedBy({
  containerDefinitions: containers,
  volumes,
}: Pick<EcsTaskRequest, "containerDefinitions" | "volumes">): Named {
  const each = (pick: (container: EcsContainerDefinition) => unknown): unknown[] =>
    containers.flatMap((container) => pick(container) ?? []);
  const configFile = ({ firelensConfiguration }: EcsContainerDefinition): unknown =>
    firelensConfiguration?.options?.["config-file-value"];
  return {
    images: each(({ image }) => image),
    valueFroms: [
      ...each(({ secrets = [], logConfiguration }) =>
        [...secrets, ...(logConfiguration?.secretOptions ?? [])].map((secret) => secret.valueFrom),
      ),
      ...volumes.flatMap(
        (volume) => volume.fsxWindowsFileServerVolumeConfiguration?.authorizationConfig?.credentialsParameter ?? [],
      ),
    ],
    logins: each(({ repositoryCredentials }) => repositoryCredentials?.credentialsParameter),
    files: [...each(({ environmentFiles }) => environmentFiles?.map((file) => file.value)), ...each(configFile)],
    credentialSpecs: each(({ credentialSpecs }) => credentialSpecs),
    logGroups: containers.flatMap(({ logConfiguration: { logDriver, options = {} } = { logDriver: undefined } }) =>
      logDriver === "awslogs"
        ? [
            {
              name: options["awslogs-group"],
              region: options["awslogs-region"],
              create: options["awslogs-create-group"],
            },
          ]
        : [],
    ),
  };
}

/** An image in a private ECR registry: its account, region and repository. */
export const ECR_IMAGE = /^(\d{12})\.dkr[.-]ecr(?:-fips)?\.([a-z0-9-]+)\.[^/]+\/([^:@]+)/;
const SECRET_THROUGH_SSM = /:parameter\/aws\/reference\/secretsmanager\/(.+)$/;
const serviceOf = (arn: string): string | undefined => /^arn:[^:]*:([^:]*):/.exec(arn)?.[1];
const texts = (values: readonly unknown[]): string[] => values.filter((value) => typeof value === "string");

/** The sign-in to ECR, which takes no resource. */
export const ECR_SIGN_IN: PolicyStatement = { actions: ["ecr:GetAuthorizationToken"], resources: ["*"] };

/** Without a `:json-key:stage:id` suffix, and with a pattern for the six random characters if they were left off. */
function secretResource(arn: string): string {
  const secret = arn.split(":").slice(0, 7).join(":");
  return /-[A-Za-z0-9]{6}$/.test(secret) ? secret : `${secret}-??????`;
}

/** Without a `:version` or `:label` selector. */
function parameterResource(arn: string): string {
  return arn.split(":").slice(0, 6).join(":");
}

/** The statements that let an execution role read exactly what is `named`. */
export function executionStatements(named: Named, { partition, region, account }: Home): PolicyStatement[] {
  const local = (service: string, resource: string): string =>
    `arn:${partition}:${service}:${region}:${account}:${resource}`;
  const secretNamed = (name: string): string => local("secretsmanager", `secret:${name}-??????`);
  const of = (service: string, arns: readonly string[]): string[] => arns.filter((arn) => serviceOf(arn) === service);

  const sources = texts(named.valueFroms).map((from) =>
    serviceOf(from) ? from : local("ssm", `parameter/${from.replace(/^\//, "")}`),
  );
  const specs = texts(named.credentialSpecs).map((spec) => spec.slice(spec.indexOf(":") + 1));
  const parameters = of("ssm", sources).map(parameterResource);
  const secrets = [
    ...of("secretsmanager", sources).map(secretResource),
    ...texts(named.logins).map((login) => (serviceOf(login) ? secretResource(login) : secretNamed(login))),
    ...parameters.flatMap((arn) => SECRET_THROUGH_SSM.exec(arn)?.[1] ?? []).map(secretNamed),
  ];
  const objects = of("s3", [...texts(named.files), ...specs]);
  const repositories = texts(named.images).flatMap((image) => {
    const [, owner, at, name] = ECR_IMAGE.exec(image) ?? [];
    return name === undefined ? [] : `arn:${partition}:ecr:${at}:${owner}:repository/${name}`;
  });
  const groups = (logGroups: Named["logGroups"]): string[] =>
    logGroups.flatMap(({ name, region: at }) =>
      typeof name === "string"
        ? `arn:${partition}:logs:${typeof at === "string" ? at : region}:${account}:log-group:${name}:*`
        : [],
    );

  const grants: [string[], string[]][] = [
    [["logs:CreateLogStream", "logs:PutLogEvents"], groups(named.logGroups)],
    [["logs:CreateLogGroup"], groups(named.logGroups.filter((group) => group.create === "true"))],
    [["ecr:BatchCheckLayerAvailability", "ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer"], repositories],
    [["secretsmanager:GetSecretValue"], secrets],
    [["ssm:GetParameters"], parameters],
    [["ssm:GetParameter", "ssm:GetParameters"], of("ssm", specs).map(parameterResource)],
    [["s3:GetObject"], objects],
    [["s3:GetBucketLocation"], objects.map((arn) => arn.replace(/\/.*/s, ""))],
  ];
  return [
    ...grants
      .filter(([, resources]) => resources.length > 0)
      .map(([actions, resources]) => ({ actions, resources: [...new Set(resources)].sort() })),
    ...(repositories.length > 0 ? [ECR_SIGN_IN] : []),
  ];
}
