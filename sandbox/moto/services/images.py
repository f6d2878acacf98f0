"""The public parameters that name the current ECS and EKS machine images, and those images."""

import re
from hashlib import sha256

from extension import action
from moto.ec2.models import ec2_backends
from moto.ec2.models.amis import Ami

AL2023_FOR_EKS = "(x86_64/(standard|nvidia|neuron)|arm64/(standard|nvidia))"
PARAMETER = re.compile(
    r"/aws/service/("
    r"ecs/optimized-ami/amazon-linux-2023(/arm64|/gpu|/neuron)?/recommended/image_id"
    rf"|eks/optimized-ami/1\.\d+/amazon-linux-2023/{AL2023_FOR_EKS}/recommended/(image_id|release_version)"
    r"|bottlerocket/aws-(ecs-2|k8s-1\.\d+)(-nvidia|-fips)?/(x86_64|arm64)/latest/(image_id|image_version)"
    r")"
)


def register_image(call, family):
    backend = call.backend(ec2_backends)
    image_id = "ami-" + sha256(f"{call.region}{family}".encode()).hexdigest()[:17]
    if image_id not in backend.amis:
        backend.amis[image_id] = Ami(
            backend,
            image_id,
            name=family.removeprefix("/aws/service/"),
            owner_alias="amazon",
            public=True,
            architecture="arm64" if "arm64" in family else "x86_64",
            virtualization_type="hvm",
            root_device_type="ebs",
            root_device_name="/dev/xvda",
        )
    return image_id


def value_of(call, name):
    family, _, field = name.rpartition("/")
    if field == "release_version":
        return family.split("/")[5] + ".0-20260101"
    return "1.50.0-0a1b2c3d" if field == "image_version" else register_image(call, family)


@action("ssm", "GetParameter")
def get_parameter(call):
    name = call.body["Name"]
    if not PARAMETER.fullmatch(name):
        return None
    arn = f"arn:{call.partition}:ssm:{call.region}::parameter{name}"
    return {"Parameter": {"Name": name, "ARN": arn, "Type": "String", "Value": value_of(call, name), "Version": 1, "DataType": "text"}}
