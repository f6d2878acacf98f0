"""moto ignores the tags in CreateBucket."""

import xmltodict
from extension import action
from moto.s3.models import s3_backends


@action("s3")
def create_bucket(call):
    if call.method != "PUT" or call.path.count("/") != 1 or call.query or not call.raw:
        return None
    response = call.forward()
    tags = (xmltodict.parse(call.raw, force_list=["Tag"])["CreateBucketConfiguration"] or {}).get("Tags")
    if tags and response.status_code == 200:
        backend = s3_backends[call.account][call.partition]
        backend.put_bucket_tagging(call.path[1:], {tag["Key"]: tag["Value"] for tag in tags["Tag"]})
    return response
