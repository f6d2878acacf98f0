// The hosts that plan.json describes: one DockerHost, or a fleet.
import { readFileSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import * as longshore from "pulumi-longshore";

const { name = "edge", aliases, host, fleet, daemons, volume, image } = JSON.parse(readFileSync("plan.json", "utf8"));

const own = volume && new longshore.HostVolume("own", { host: { connection: host }, name: volume });
const described = daemons?.map(({ mountsOwn, ...daemon }: any) =>
  longshore.extendDaemon(daemon, {
    environment: { TOKEN: pulumi.secret("token-marker") },
    on: { docker: mountsOwn ? { volumes: { "/own": { source: own.source } } } : {} },
  }),
);
if (fleet) new longshore.DockerFleet(name, { ...fleet, daemons: described }, { aliases });
const made = host && new longshore.DockerHost(name, { ...host, daemons: described }, { aliases });
if (image) new longshore.ImageTar("loose", { host: made, path: image });

export const names = made && Object.values<any>(made.hostDaemons).map(({ container }) => container.name);
export const ownVolume = own?.source;
