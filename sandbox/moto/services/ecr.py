"""ECR leads to the sandbox's real registry."""

import time
from base64 import b64encode

from extension import action, patch, settings
from moto.ecr.models import Repository

TOKEN_SECONDS = 12 * 3600


def registry_address():
    return f"127.0.0.1:{settings()['ports']['registry']}"


@patch(Repository, "__init__")
def create_repository(original, self, *args, **kwargs):
    original(self, *args, **kwargs)
    self.uri = f"{registry_address()}/{self.name}"


@action("ecr", "GetAuthorizationToken")
def get_authorization_token(call):
    token = b64encode(f"AWS:{settings()['registryPassword']}".encode()).decode()
    endpoint = f"http://{registry_address()}"
    return {"authorizationData": [{"authorizationToken": token, "expiresAt": time.time() + TOKEN_SECONDS, "proxyEndpoint": endpoint}]}
