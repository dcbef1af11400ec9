"""Downloads from the Hugging Face hub, or from the mirror that HF_ENDPOINT names."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub.errors import HFValidationError

from ..errors import EngineError, RefusedError
from .card import CONFIG, GRAPH, POOLING, PROMPTS, TOKENIZER, WEIGHTS, WINDOW, read_json
from .convert import convertible

_FORBIDDEN = (401, 403, 410, 451)


class _AbsentError(RefusedError):
    pass


def offered(name: str) -> bool:
    """Ask the hub whether it serves this model. Raises EngineError if it does not answer."""
    with suppress(RefusedError), _explained(name, CONFIG):
        get_hf_file_metadata(hf_hub_url(name, CONFIG))
        return True
    return False


def download(name: str, folder: Path) -> Path:
    """Bring a model's files, keeping those of an earlier try. Returns the one with its weights."""

    def get(file: str) -> Path:
        with _explained(name, file):
            return Path(hf_hub_download(name, file, local_dir=folder, cache_dir=folder / ".hub"))

    config = read_json(get(CONFIG))
    get(TOKENIZER)
    for optional in (POOLING, PROMPTS, WINDOW):
        with suppress(_AbsentError):
            get(optional)
    for weights in (WEIGHTS,) * convertible(config) + (f"onnx/{GRAPH}", GRAPH):
        with suppress(_AbsentError):
            return get(weights)
    raise RefusedError(
        f"{name} has neither an ONNX file nor BERT or XLM-RoBERTa weights as safetensors; "
        "choose another model"
    )


@contextmanager
def _explained(name: str, file: str) -> Iterator[None]:
    """Tell a refusal from an outage. The hub's client raises the same error for both."""
    try:
        yield
    except HFValidationError as error:
        raise EngineError(
            f"{name!r} is neither a folder nor a model's name, such as intfloat/e5-small-v2"
        ) from error
    except Exception as error:  # Its HTTP library, and so its errors, differ by version.
        cause = error if hasattr(error, "response") else error.__cause__ or error
        status = getattr(getattr(cause, "response", None), "status_code", None)
        if status == 404 or status in _FORBIDDEN:
            raise (_AbsentError if status == 404 else RefusedError)(
                f"the model hub refused {file} of {name} (HTTP {status}); "
                "check the name, or choose another model"
            ) from error
        reason = f"HTTP {status}" if status else str(cause).partition("\n")[0][:200]
        raise EngineError(
            f"cannot download {name} ({reason}); check the network and run `memnest-mcp warm`"
        ) from error
