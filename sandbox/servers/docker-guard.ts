// Serves the machine's own Docker engine at the sandbox's addresses.
import * as http from "node:http";
import * as https from "node:https";
import { paths, sandboxId } from "../paths";
import { currentSettings } from "../settings";
import { EngineGuard } from "./engine-guard";
import { readKey } from "./keys";

const { ports, machineDocker = "" } = currentSettings();
const guard = new EngineGuard(machineDocker, sandboxId);
const tls = { ca: readKey("ca.crt"), cert: readKey("server.crt"), key: readKey("server.key"), requestCert: true };

guard.attach(http.createServer()).listen(paths.dockerSocket);
guard.attach(https.createServer(tls)).listen(ports.dockerTls, "127.0.0.1");
