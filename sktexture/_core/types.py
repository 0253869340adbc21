"""Type aliases."""

from os import PathLike
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
FilePath: TypeAlias = str | PathLike[str]

# A collection of samples, in any container that `images.Collection` accepts.
Images: TypeAlias = Any
