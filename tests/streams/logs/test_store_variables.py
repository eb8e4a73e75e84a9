import pickle

import pytest

from voxfit_streams.logs.stores.bucket import Bucket
from voxfit_streams.logs.stores.variables import settings_from_environment

KEY = {"azure_storage_account_name": "shop", "azure_storage_account_key": "bWFkZSB1cA=="}
LOGIN = "DefaultEndpointsProtocol=https;AccountName=shop;AccountKey=bWFkZSB1cA=="


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, {}),
        ({"ACCOUNT": "shop", "KEY": "bWFkZSB1cA=="}, KEY),
        (
            {"CONNECTION_STRING": f"{LOGIN};EndpointSuffix=cloud.example"},
            KEY | {"azure_storage_endpoint": "https://shop.blob.cloud.example"},
        ),
        (
            {"CONNECTION_STRING": f"{LOGIN}; BlobEndpoint=http://127.0.0.1:1/shop;"},
            KEY | {"azure_storage_endpoint": "http://127.0.0.1:1/shop"},
        ),
    ],
)
def test_the_variables_of_azures_own_tools(monkeypatch, variables, expected):
    for name in ("ACCOUNT", "KEY", "CONNECTION_STRING"):
        monkeypatch.setenv(f"AZURE_STORAGE_{name}", variables.get(name, ""))
    assert settings_from_environment("az") == expected and settings_from_environment("gs") == {}
    assert b"bWFkZSB1cA" not in pickle.dumps(Bucket("az", "logs"))
