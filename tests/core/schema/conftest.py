import pytest

from support.schemas import (
    OPENAPI_YAML,
)


@pytest.fixture
def openapi_file(write):
    write("returns.yaml", "get: {responses: {'200': {content: {application/json: {schema: {type: array}}}}}}")
    return write("api.yaml", OPENAPI_YAML)
