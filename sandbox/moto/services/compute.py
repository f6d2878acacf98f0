"""Launch templates, Auto Scaling groups, ECS clusters and capacity providers."""

from extension import action, patch, store
from moto.autoscaling.exceptions import ValidationError
from moto.autoscaling.models import AutoScalingBackend, FakeAutoScalingGroup, autoscaling_backends
from moto.ec2.models.instances import Instance
from moto.ec2.models.launch_templates import LaunchTemplate, LaunchTemplateBackend, LaunchTemplateVersion
from werkzeug.wrappers import Response

refreshes_by_group = store("instance refreshes")


@patch(LaunchTemplateBackend, "create_launch_template")
def create_launch_template(original, self, name, description, data, tag_spec):
    """moto copies the template's own tags into its data."""
    specifications = data.get("TagSpecifications", [])
    data["TagSpecifications"] = [each for each in specifications if each["ResourceType"] != "launch-template"]
    return original(self, name, description, data, tag_spec)


# moto freezes a template's tags when it is created.
LaunchTemplate.tags = property(lambda self: self.get_tags(), lambda self, value: None)

# moto gives a group's hosts only the security groups that their template lists by name.
LaunchTemplateVersion.security_groups = property(
    lambda self: self.data.get("SecurityGroupIds") or self.data.get("SecurityGroups", [])
)


@patch(Instance, "add_block_device")
def add_block_device(original, self, size, device_path, snapshot_id=None, *args, **kwargs):
    """On EC2, a mapping with no size takes that of the image's disk of the same name."""
    return original(self, size or (None if snapshot_id else 8), device_path, snapshot_id, *args, **kwargs)


@patch(FakeAutoScalingGroup, "update")
def update_group(original, self, *args, mixed_instances_policy=None, **kwargs):
    """moto forgets the policy when an update leaves it out."""
    original(self, *args, mixed_instances_policy=mixed_instances_policy or self.mixed_instances_policy, **kwargs)


@action("autoscaling", "UpdateAutoScalingGroup")
def update_rebalancing(call):
    group = call.backend(autoscaling_backends).autoscaling_groups.get(call.body["AutoScalingGroupName"])
    if group and "CapacityRebalance" in call.body:
        group.capacity_rebalance = call.body["CapacityRebalance"] == "true"


@patch(AutoScalingBackend, "delete_auto_scaling_group")
def delete_group(original, self, group_name):
    """moto crashes on a request that is repeated."""
    if group_name not in self.autoscaling_groups:
        raise ValidationError(f"AutoScalingGroup name not found - {group_name}")
    original(self, group_name)


def query_response(call, result):
    body = f"<{call.action}Response><{call.action}Result>{result}</{call.action}Result></{call.action}Response>"
    return Response(body, content_type="text/xml")


@action("autoscaling", "StartInstanceRefresh")
def start_refresh(call):
    """Records the request, and replaces nothing."""
    refreshes = refreshes_by_group.setdefault(call.body["AutoScalingGroupName"], [])
    refreshes.append(f"<InstanceRefreshId>refresh-{len(refreshes) + 1}</InstanceRefreshId>")
    return query_response(call, refreshes[-1])


@action("autoscaling", "DescribeInstanceRefreshes")
def describe_refreshes(call):
    refreshes = reversed(refreshes_by_group.get(call.body["AutoScalingGroupName"], []))
    members = "".join(f"<member>{refresh}<Status>Successful</Status></member>" for refresh in refreshes)
    return query_response(call, f"<InstanceRefreshes>{members}</InstanceRefreshes>")
