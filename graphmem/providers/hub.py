"""Pretrained models' files: from a folder of the user's, else from their publisher's hub, once."""

from contextlib import suppress
from pathlib import Path

from graphmem import environment
from graphmem.errors import ModelError

_REACH_SECONDS = 8


def model_file(repository: str, name: str, revision: str | None = None) -> Path:
    """With `GRAPHMEM_MODELS` set, the network is never used."""
    if folder := environment.get("GRAPHMEM_MODELS"):
        path = Path(folder).expanduser() / repository / name
        if not path.is_file():
            raise ModelError(f"GRAPHMEM_MODELS is set, but {path} is missing; copy it from {repository}")
        return path

    environment.prepare_for_hub()
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
    from huggingface_hub.errors import HfHubHTTPError

    if isinstance(cached := try_to_load_from_cache(repository, name, revision=revision), str):
        return Path(cached)
    try:
        with suppress(HfHubHTTPError):  # any answer will do; with none, the download would retry for minutes
            get_hf_file_metadata(hf_hub_url(repository, name, revision=revision), timeout=_REACH_SECONDS)
        return Path(hf_hub_download(repository, name, revision=revision))
    except Exception as error:  # the hub's client and its HTTP library share no base class
        raise ModelError(
            f"{name} of {repository} could not be downloaded ({type(error).__name__}); with no network, "
            f"put it in FOLDER/{repository}/ and set GRAPHMEM_MODELS=FOLDER"
        ) from error
