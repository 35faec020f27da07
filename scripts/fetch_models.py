"""Download and load every local model, so that an image needs no network. Fails if one cannot be had."""

import sys
from pathlib import Path

from graphmem import GraphmemError, Memory, providers
from graphmem.providers.encoder import load_encoder


def main() -> None:
    with Memory("memory://", llm="", embedder="local") as memory:
        report = memory.add([{"text": "I live in Lisbon."}, {"text": "我住在成都。"}])
    if report.warnings:  # a memory carries on without most of its models
        sys.exit("\n".join(report.warnings))
    for settings in Path(providers.__file__).parent.glob("*/*/model.toml"):
        load_encoder(settings.parent)


if __name__ == "__main__":
    try:
        main()
    except GraphmemError as error:
        sys.exit(str(error))
