import type * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { type Diagnostics, run } from "../base/rule";
import { fields } from "../base/shape";
import { COMPONENT_FIELDS, Component, type ComponentArgs } from "../core/component";
import type { CoverageRow, Covered, Target } from "../daemon/coverage";
import { type Daemon, daemonsShape, defineDaemons } from "../daemon/define";
import { type Connection, connectionProblems } from "../provider/connection";
import { CONNECTION_FIELDS, connectionOf, type Host, type HostConnection } from "./connection";
import type { HostDaemon } from "./daemon/host-daemon";
import { createHostDaemons, type HostDaemonsTransform, hostDaemonsTransformShape } from "./daemon/host-daemons";
import { stateTransport } from "./engine-access";
import { plainTcp } from "./rules";

/** Arguments of `DockerHost`. */
export interface DockerHostArgs extends HostConnection, ComponentArgs {
  /** Run on the host as containers. Default: none. */
  daemons?: readonly Daemon[];
  /** Which of the daemons' `pools` overrides applies on it. Default: none. */
  pool?: string;
  /** Overrides of its children. Default: none. */
  transform?: HostDaemonsTransform;
}

/** The shape of `DockerHostArgs`. */
export const dockerHostShape = fields<DockerHostArgs>({
  ...CONNECTION_FIELDS,
  ...COMPONENT_FIELDS,
  daemons: daemonsShape.optional(),
  pool: z.string().min(1).optional(),
  transform: hostDaemonsTransformShape.optional(),
});

function checkConnection(connection: Connection): Diagnostics {
  return [...connectionProblems(connection, ""), ...run([plainTcp], connection)];
}

/** A machine with a Docker engine: the way to it, for volumes, directories and images, and the daemons that it runs. */
export class DockerHost extends Component implements Host, Covered {
  /** Its name in coverage rows. */
  readonly name: string;
  /** How it is reached. */
  readonly connection: HostConnection;
  /** Which of the daemons' `pools` overrides applies on it. */
  readonly pool: string | undefined;
  /** The daemons that it was given. */
  readonly daemons: readonly Daemon[];
  /** The host, as the one target of its daemons. */
  readonly targets: readonly Target[];
  /** A row for each daemon. */
  readonly coverage: readonly CoverageRow[];
  /** The component of each daemon, by the daemon's name. */
  readonly hostDaemons: Readonly<Record<string, HostDaemon>>;

  constructor(name: string, args: DockerHostArgs, opts?: pulumi.ComponentResourceOptions) {
    super("longshore:host:DockerHost", name, args, dockerHostShape, opts);
    const { scope } = this;
    const { address, ssh, tls, sudo, root, pool } = args;
    scope.check({ address, ssh, tls, sudo, root } as Connection, checkConnection);
    stateTransport(scope, args);

    this.name = name;
    this.connection = connectionOf(args);
    this.pool = pool;
    this.daemons = defineDaemons(scope.subject, args.daemons);
    this.targets = [{ kind: "docker", name, pool }];
    const made = createHostDaemons(scope, { name, connection: this.connection, pool }, args.daemons, args.transform);
    this.coverage = made.coverage;
    this.hostDaemons = made.daemons;
    scope.stateCoverage(this);
    this.finish();
  }
}
