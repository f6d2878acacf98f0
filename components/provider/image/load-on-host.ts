// Loads an archive that is on an SSH host there, so that its layers do not travel here and back.
import { type Connection, underRoot } from "../connection";
import { addressOf, ConnectionError, engineFailure, ScriptError, withShell } from "../engine";
import { dockerCommand } from "../engine/agent";
import { unpackingSeconds } from "../engine/engine";
import { layerHeader, type Payload, paddingOf, trailerOf } from "./payload";

const PIECE = 64 * 1024 * 1024;
/** How the `docker` command, before and since version 29, says that the engine is out of reach. */
const NO_ENGINE =
  /Cannot connect|(failed|trying) to connect to|error during connect|connection reset|: EOF$|^unexpected EOF$/;

// `docker` runs as the account itself, so that it reaches the same engine as every other request.
const PRELUDE = `
exec 4>&1
from_file() { $as_root sh -c 'exec tail -c "+$1" "$2"' sh "$1" "$file"; }
range() { from_file "$1" 2>/dev/null | head -c "$2"; echo "$2" >&4; }
`;

// The copy has no name once it is open, so nothing is left of it however the script ends.
const UNPACK_FIRST = `
copy=$(mktemp "\${TMPDIR:-/var/tmp}/longshore.XXXXXX")
exec 3>"$copy"
rm "$copy"
from_file 1 | gzip -dc >&3
file=/dev/fd/3
as_root=
`;

/** Whether the host can build the payload itself. zstd rules that out, as few hosts have the command. */
export function canLoadOnHost(host: Connection, { archive, layers }: Payload): boolean {
  return addressOf(host).transport === "ssh" && [archive, ...layers].every(({ compression }) => compression !== "zstd");
}

function printfCommand(bytes: Buffer): string {
  return `printf '${bytes.toString("latin1").replace(/[^a-zA-Z]/g, (char) => `\\${char.charCodeAt(0).toString(8).padStart(3, "0")}`)}'`;
}

function commandsOf(payload: Payload): string[] {
  const layers = payload.layers.flatMap((layer) => [
    printfCommand(layerHeader(layer, layer.size)),
    ...Array.from(
      { length: Math.ceil(layer.size / PIECE) },
      (_, piece) => `range ${layer.offset + piece * PIECE + 1} ${Math.min(PIECE, layer.size - piece * PIECE)}`,
    ),
    printfCommand(paddingOf(layer.size)),
  ]);
  return [...layers, printfCommand(trailerOf(payload))];
}

/** The error for the stderr of `docker load`. An unreachable engine is not the archive's fault. */
export function loadFailure(stderr: string): Error {
  return NO_ENGINE.test(stderr) ? new ConnectionError(stderr) : engineFailure(stderr, 200);
}

/** Has the host build the payload from the file at `path`, and pipe it to `docker load`. */
export function loadOnHost(
  host: Connection,
  path: string,
  payload: Payload,
  { stallSeconds, onRead }: { stallSeconds: number; onRead: (bytes: number) => void },
): Promise<void> {
  const load = `{\n${commandsOf(payload).join("\n")}\n} | ${dockerCommand(addressOf(host))} load`;
  const size = payload.image.layers.reduce((total, layer) => total + layer.size, 0);
  const needsUnpacking = payload.archive.compression === "gzip" && payload.layers.length > 0;
  const script = {
    text: [PRELUDE, needsUnpacking ? UNPACK_FIRST : "", load].join("\n"),
    variables: { file: underRoot(host.root, path), as_root: host.sudo ? "sudo -n" : "" },
    stallSeconds: unpackingSeconds(stallSeconds, size),
  };
  return withShell(host, async (shell) => {
    try {
      for await (const output of shell.stream(script)) {
        for (const line of output.toString().split("\n")) {
          if (line.startsWith("Error unpacking")) throw engineFailure(line, 200);
          if (/^\d+$/.test(line)) onRead(Number(line));
        }
      }
    } catch (error) {
      throw error instanceof ScriptError ? loadFailure(error.message) : error;
    }
  });
}
