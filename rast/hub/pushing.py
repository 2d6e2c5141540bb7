"""Upload an exported folder."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Literal

from huggingface_hub import HfApi, SpaceCard
from huggingface_hub.errors import HfHubHTTPError, RepositoryNotFoundError
from huggingface_hub.utils import validate_repo_id

RepoType = Literal["model", "dataset", "space"]

# The folder may also hold what we did not write: a .env, or notes beside an exported data set.
_HIDDEN = [".*", "*/.*"]
_DATASET_FILES = ["README.md", "*/*.parquet"]


def publish(write: Callable[[], None], folder: Path, repo: str | None, kind: RepoType, public: bool) -> str:
    """Call `write`, upload `folder` if there is a `repo`, and return where the result is."""
    if repo is None:
        if public:
            raise ValueError("--public goes with --push REPO.")
        write()
        return str(folder)
    validate_repo_id(repo)
    if "/" not in repo:
        raise ValueError(f"--push {repo}: name the owner too, as in org/{repo}.")
    api = HfApi()
    with _failing(f"Could not reach {repo} on the Hub: check the network, and log in with `hf auth login`."):
        api.whoami()
        is_private = _is_private(api, repo, kind)
    if is_private is False and not public:
        raise ValueError(f"{repo} exists and is public: pass --public to upload to it.")
    if is_private and public:
        raise ValueError(f"{repo} exists and is private: leave out --public, and open it in its settings on the Hub.")
    write()
    retry = f"hf upload {repo} {folder} --repo-type {kind}{'' if public else ' --private'}"
    with _failing(f"{folder} is written, but its upload failed. To try again: {retry}"):
        sdk = SpaceCard.load(folder / "README.md").data["sdk"] if kind == "space" else None
        url = api.create_repo(repo, repo_type=kind, private=not public, exist_ok=True, space_sdk=sdk)
        allowed = _DATASET_FILES if kind == "dataset" else None
        api.upload_folder(
            repo_id=repo, repo_type=kind, folder_path=folder, allow_patterns=allowed, ignore_patterns=_HIDDEN
        )
    return str(url)


def _is_private(api: HfApi, repo: str, kind: RepoType) -> bool | None:
    try:
        return bool(api.repo_info(repo, repo_type=kind).private)
    except RepositoryNotFoundError:
        return None


@contextmanager
def _failing(advice: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the Hub client's errors and those of its HTTP library share no base
        reason = f"{error!s:.200}"
        if isinstance(error, HfHubHTTPError):
            # The client's text opens with addresses and ids. The Hub's own reason comes last.
            reason = f"{error.response.status_code}: {error.server_message}" if error.server_message else reason
            if error.response.status_code == HTTPStatus.PAYMENT_REQUIRED:
                advice = f"The Hub asks for a paid account. {advice}"
        raise ConnectionError(f"{advice} ({reason})") from error
