from collections.abc import Iterator
from contextlib import contextmanager

from stream_coref.errors import CorefError


@contextmanager
def needing_torch(threads: int = 1) -> Iterator[None]:
    """Around the imports of a command that needs the `train` extra."""
    try:
        import torch

        yield
    except ModuleNotFoundError as error:
        raise CorefError(f"this needs {error.name}: pip install '.[train]' in a checkout") from None
    torch.set_num_threads(threads)
