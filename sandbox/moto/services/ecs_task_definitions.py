"""ECS stores a task definition a little otherwise than it was sent, which the provider sees as a change."""

from extension import action


def as_stored(container, network_mode):
    if "firelensConfiguration" in container:
        container.setdefault("user", "0")
    capabilities = container.get("linuxParameters", {}).get("capabilities")
    if capabilities:
        capabilities.update({"add": [], "drop": [], **capabilities})
    for mapping in container.get("portMappings", []):
        if network_mode in ("awsvpc", "host") and "containerPort" in mapping:
            mapping["hostPort"] = mapping.get("hostPort") or mapping["containerPort"]


@action("ecs", "RegisterTaskDefinition")
def register(call):
    for container in call.body.get("containerDefinitions", []):
        as_stored(container, call.body.get("networkMode"))
    return call.forward(call.body)
