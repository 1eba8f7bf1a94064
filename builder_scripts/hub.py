"""Upload an exported folder."""

from pathlib import Path

from huggingface_hub import HfApi
from huggingface_hub.utils import httpx

from vist_plus_plus.errors import VistppError

# Only what an export writes goes up, whatever else has come to lie in the folder.
_FILES = {
    "dataset": ["README.md", "data/*.parquet"],
    "model": [
        "README.md",
        "requirements.txt",
        "*.py",
        "*.safetensors",
        "*.safetensors.index.json",
        "*config.json",
        "tokenizer*",
        "training.json",
    ],
    "space": ["README.md", "requirements.txt", "*.py", "index.html"],
}


def push(folder: str | Path, repo_id: str, public: bool = False) -> str:
    """Give the repository's address. One that is public already is refused without `public`."""
    folder = Path(folder)
    kind = _kind_of(folder)
    files = sorted({path.relative_to(folder).as_posix() for pattern in _FILES[kind] for path in folder.glob(pattern)})
    if kind == "space" and f"{repo_id.rpartition('/')[2]}.py" not in files:
        raise VistppError(f"evaluate.load finds a metric by its Space's name, so call it USER/{folder.resolve().name}")
    api = HfApi()
    try:
        address = api.create_repo(
            repo_id, repo_type=kind, private=not public, exist_ok=True, space_sdk="static" if kind == "space" else None
        )
        if not public and not api.repo_info(address.repo_id, repo_type=kind).private:
            raise VistppError(f"{repo_id} exists and is public: give --public to upload there")
        stale = {"dataset": "data/*.parquet", "model": "*.safetensors*"}.get(
            kind
        )  # an earlier push's, which would be read too
        api.upload_folder(
            repo_id=address.repo_id, repo_type=kind, folder_path=folder, allow_patterns=files, delete_patterns=stale
        )
    except VistppError:
        raise
    except (OSError, ValueError, httpx.HTTPError) as error:
        raise VistppError(f"cannot upload to {repo_id} (are you logged in, with `hf auth login`?): {error}") from error
    return str(address)


def _kind_of(folder: Path) -> str:
    if (folder / "README.md").is_file():
        for kind, sign in (("model", "config.json"), ("dataset", "data/*.parquet"), ("space", "index.html")):
            if any(folder.glob(sign)):
                return kind
    raise VistppError(f"{folder} is not a dataset, a model or a single metric that `vistpp export` wrote")
