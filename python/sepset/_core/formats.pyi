import numpy as np
from numpy.typing import NDArray

from .dynamic_network import DynamicNetwork
from .model import Network

MAX_FILE_BYTES: int
MAX_FILE_ENTRIES: int

class Format:
    def __init__(self, name_or_extension: str, /) -> None: ...
    @property
    def has_names(self) -> bool: ...

def parse(text: bytes, format: Format, file: str, is_utf8: bool, /) -> Network | DynamicNetwork: ...
def parse_evidence(text: bytes, file: str, /) -> list[list[tuple[int, int]]]: ...
def serialize(network: Network | DynamicNetwork, format: Format, /) -> NDArray[np.uint8]: ...
