from typing import Any

version: str

def run(operation: str, request: dict[str, Any], /) -> dict[str, Any]: ...
