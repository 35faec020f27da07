"""Pretrained models' files: from a folder of the user's, else from their publisher's hub, once."""

from pathlib import Path

from graphmem import environment
from graphmem.errors import ModelError


def model_file(repository: str, name: str, revision: str | None = None) -> Path:
    """With `GRAPHMEM_MODELS` set, the network is never used."""
    if folder := environment.get("GRAPHMEM_MODELS"):
        path = Path(folder).expanduser() / repository / name
        if not path.is_file():
            raise ModelError(f"GRAPHMEM_MODELS is set, but {path} is missing; copy it from {repository}")
        return path

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(repository, name, revision=revision), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(repository, name, revision=revision))
    except Exception as error:  # the hub's client and its HTTP library share no base class
        raise ModelError(
            f"{name} of {repository} could not be downloaded ({type(error).__name__}); with no network, "
            f"put it in FOLDER/{repository}/ and set GRAPHMEM_MODELS=FOLDER"
        ) from error
