"""The variables of the providers' own tools that our libraries know by other names, or not at all."""

import os

_OF_THE_AZURE_CLI = {"AZURE_STORAGE_ACCOUNT": "account_name", "AZURE_STORAGE_KEY": "account_key"}
_IN_A_CONNECTION_STRING = {
    "AccountName": "account_name",
    "AccountKey": "account_key",
    "SharedAccessSignature": "sas_key",
    "BlobEndpoint": "endpoint",
}


def settings_from_environment(scheme: str) -> dict[str, str]:
    if scheme == "s3" and (endpoint := os.getenv("AWS_ENDPOINT_URL_S3") or os.getenv("AWS_ENDPOINT_URL")):
        return {"aws_endpoint": endpoint}
    return {f"azure_storage_{name}": value for name, value in _of_azure().items()} if scheme == "az" else {}


def _of_azure() -> dict[str, str]:
    parts = dict(
        part.strip().partition("=")[::2] for part in os.getenv("AZURE_STORAGE_CONNECTION_STRING", "").split(";")
    )
    found = {name: os.environ[variable] for variable, name in _OF_THE_AZURE_CLI.items() if os.getenv(variable)}
    found |= {name: parts[key] for key, name in _IN_A_CONNECTION_STRING.items() if parts.get(key)}
    if parts.get("EndpointSuffix") and "account_name" in found:
        found.setdefault("endpoint", f"https://{found['account_name']}.blob.{parts['EndpointSuffix']}")
    return found
