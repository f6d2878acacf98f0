"""ECS services. No task ever runs, so every deployment succeeds at once, unless a test has doomed its image."""

import time
import uuid

from extension import AwsError, action, control, patch, pick, store
from moto.autoscaling.models import autoscaling_backends
from moto.ecs.models import Service, ecs_backends

DROPPED = [
    "availabilityZoneRebalancing",
    "capacityProviderStrategy",
    "deploymentConfiguration",
    "enableECSManagedTags",
    "enableExecuteCommand",
    "healthCheckGracePeriodSeconds",
    "placementConstraints",
    "placementStrategy",
    "serviceConnectConfiguration",
    "volumeConfigurations",
]
kept_by_arn = store("ecs services")
rollouts_by_arn = store("ecs rollouts")
fates_by_image = store("ecs doomed images")
stopped_by_arn = store("ecs stopped tasks")
booting_by_cluster = store("ecs booting clusters")
MOST_TASKS_PER_CALL = 100


@patch(Service, "__init__")
def create_service(original, self, *args, **kwargs):
    """An empty network configuration crashes the provider."""
    original(self, *args, **kwargs)
    self.network_configuration = self.network_configuration or None


@control("boot-hosts")
def boot_hosts(body):
    """`{cluster, booting}`: whether the hosts of the cluster of this name have yet to join it."""
    booting_by_cluster[body["cluster"]] = body["booting"]


def count_hosts(cluster_arn):
    """The hosts of all of a cluster's capacity providers. Placement constraints are not applied."""
    _, _, _, region, account, resource = cluster_arn.split(":")
    name = resource.split("/")[-1]
    ecs = ecs_backends[account][region]
    if booting_by_cluster.get(name) or name not in ecs.clusters:
        return 0
    providers = [ecs.capacity_providers.get(each) for each in ecs.clusters[name].capacity_providers or []]
    arns = [each.auto_scaling_group_provider["autoScalingGroupArn"] for each in providers if each]
    groups = autoscaling_backends[account][region].autoscaling_groups
    return sum(len(group.instance_states) for group in groups.values() if group.arn in arns)


def complete(service):
    if service["schedulingStrategy"] == "DAEMON" and service["status"] == "ACTIVE":
        service["desiredCount"] = count_hosts(service["clusterArn"])
    kept = kept_by_arn.get(service["serviceArn"], {})
    service.update({"availabilityZoneRebalancing": "DISABLED", **kept}, runningCount=service["desiredCount"], pendingCount=0)
    service["deploymentConfiguration"] = {
        "strategy": "ROLLING",
        "bakeTimeInMinutes": 0,
        "maximumPercent": 100 if service["schedulingStrategy"] == "DAEMON" else 200,
        **kept.get("deploymentConfiguration", {}),
    }
    rollout = rollouts_by_arn.get(service["serviceArn"], {})
    running = 0 if rollout.get("stuck") else service["desiredCount"]
    service.update(runningCount=running, events=rollout.get("events", []))
    for deployment in service["deployments"]:
        deployment.update(pick(kept, ["serviceConnectConfiguration", "volumeConfigurations"]))
        deployment.update(pick(service, ["taskDefinition", "desiredCount", "runningCount", "pendingCount"]))
        deployment.update(pick(rollout, ["id", "createdAt"]))
    return service


@control("doom-image")
def doom_image(body):
    """`{image, outcome: "rollback" | "stuck", stopped, exitCode}`: how deployments of this image end from now on."""
    fates_by_image[body["image"]] = body


def stop_tasks(call, service, container, fate):
    for number in range(fate.get("stopped", 0)):
        arn = call.arn(f"task/{service['clusterArn'].split('/')[-1]}/{uuid.uuid4().hex}")
        stopped_by_arn[arn] = {
            "taskArn": arn,
            "group": f"service:{service['serviceName']}",
            "taskDefinitionArn": service["taskDefinition"],
            "lastStatus": "STOPPED",
            "stoppedAt": time.time() + number,
            "stoppedReason": "Essential container in task exited",
            "containers": [{"name": container["name"], "exitCode": fate["exitCode"]}],
        }


def roll_out(call, service):
    """Starts a deployment, and ends it as ECS would if the task has a doomed image."""
    rollout = rollouts_by_arn.setdefault(service["serviceArn"], {"events": []})
    new_id = f"ecs-svc/{uuid.uuid4().int % 10**19}"
    rollout.update(id=new_id, createdAt=time.time())
    definition = call.moto({"taskDefinition": service["taskDefinition"]}, "DescribeTaskDefinition")["taskDefinition"]
    doomed = next((c for c in definition["containerDefinitions"] if c.get("image") in fates_by_image), None)
    if doomed is None:
        rollout.update(stuck=False, good=(new_id, rollout["createdAt"], service["taskDefinition"]))
        return service
    fate = fates_by_image[doomed["image"]]
    stop_tasks(call, service, doomed, fate)
    rollout.update(stuck=True)
    if fate["outcome"] == "rollback" and "good" in rollout:
        roll_back({"serviceArn": service["serviceArn"]})
    return service


@control("roll-back")
def roll_back(body):
    """`{serviceArn}`: trips the circuit breaker of a stuck deployment."""
    _, _, _, region, account, resource = body["serviceArn"].split(":")
    _, cluster, name = resource.split("/")
    rollout = rollouts_by_arn[body["serviceArn"]]
    good_id, good_time, good_revision = rollout["good"]
    for text in (f"(deployment {rollout['id']}) deployment failed: tasks failed to start.", f"rolling back to deployment {good_id}."):
        rollout["events"].insert(0, {"id": str(uuid.uuid4()), "createdAt": time.time(), "message": f"(service {name}) {text}"})
    rollout.update(id=good_id, createdAt=good_time, stuck=False)
    ecs_backends[account][region].services[f"{cluster}:{name}"].task_definition = good_revision


@action("ecs", "ListTasks")
def list_tasks(call):
    if call.body.get("desiredStatus") != "STOPPED":
        return None
    arns = [arn for arn, task in stopped_by_arn.items() if task["group"] == f"service:{call.body.get('serviceName')}"]
    start = int(call.body.get("nextToken", 0))
    end = start + min(call.body.get("maxResults", MOST_TASKS_PER_CALL), MOST_TASKS_PER_CALL)
    return {"taskArns": arns[start:end], **({"nextToken": str(end)} if end < len(arns) else {})}


@action("ecs", "DescribeTasks")
def describe_tasks(call):
    if len(call.body["tasks"]) > MOST_TASKS_PER_CALL:
        raise AwsError("InvalidParameterException", "Tasks cannot be longer than 100.")
    tasks = [stopped_by_arn[arn] for arn in call.body["tasks"] if arn in stopped_by_arn]
    return {"tasks": tasks, "failures": []} if tasks else None


@action("ecs", "CreateService")
def create(call):
    service = call.moto({"desiredCount": 0, **call.body})["service"]
    kept_by_arn[service["serviceArn"]] = pick(call.body, DROPPED)
    rollouts_by_arn.pop(service["serviceArn"], None)
    return {"service": complete(roll_out(call, service) if service.get("taskDefinition") else service)}


@action("ecs", "UpdateService")
def update(call):
    service = call.moto()["service"]
    kept_by_arn[service["serviceArn"]].update(pick(call.body, DROPPED))
    if call.body.get("taskDefinition") or call.body.get("forceNewDeployment"):
        roll_out(call, service)
    return {"service": complete(service)}


@action("ecs", "DescribeServices")
def describe(call):
    found = call.moto()
    return {**found, "services": [complete(service) for service in found["services"]]}


@action("ecs", "ListServiceDeployments")
def list_deployments(call):
    request = {"cluster": call.body["cluster"], "services": [call.body["service"]]}
    service = call.moto(request, "DescribeServices")["services"][0]
    return {
        "serviceDeployments": [
            {"serviceDeploymentArn": service["serviceArn"], "targetServiceRevisionArn": deployment["id"]}
            for deployment in service["deployments"]
        ]
    }


@action("ecs", "DescribeServiceDeployments")
def describe_deployments(call):
    arns = call.body["serviceDeploymentArns"]
    return {"serviceDeployments": [{"serviceDeploymentArn": arn, "status": "SUCCESSFUL"} for arn in arns]}
