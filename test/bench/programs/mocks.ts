// Runs a program under Pulumi's stock mocks. With `--record` it reports all that the program asked for.
import * as pulumi from "@pulumi/pulumi";
import { answer, createdOutputs } from "../../unit/support/aws-answers";
import { reportAtExit } from "./report";
import { REGION } from "./workload";

const withoutParents = (urn: string) => urn.split("::").slice(2).join("::").replace(/^.*\$/, "");

function record(monitor: any, requests: object[]) {
  const register = monitor.registerResource.bind(monitor);
  monitor.registerResource = (request: any, done: unknown) => {
    if (request.getCustom()) {
      requests.push({
        resource: `${request.getType()}::${request.getName()}`,
        inputs: request.getObject().toJavaScript(),
        dependencies: request.getDependenciesList().map(withoutParents).sort(),
      });
    }
    return register(request, done);
  };
}

export async function underMocks(program: () => void): Promise<void> {
  const isRecorded = process.argv.includes("--record");
  const requests: object[] = [];
  let count = 0;
  let registered = 0;
  await pulumi.runtime.setMocks(
    {
      newResource({ type, name, inputs, custom }) {
        registered++;
        if (custom) count++;
        return { id: `${name}-id`, state: { ...inputs, ...createdOutputs(type, name, inputs, REGION) } };
      },
      call({ token, inputs }) {
        count++;
        if (isRecorded) requests.push({ lookUp: token, inputs });
        return answer(token, inputs, REGION)!;
      },
    },
    "project",
    "stack",
  );
  if (isRecorded) record(pulumi.runtime.getMonitor(), requests);
  reportAtExit(() => ({ count, registered, requests }));
  await pulumi.runtime.runInPulumiStack(async () => program());
}
