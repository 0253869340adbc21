"""A folder of images, with a subfolder for each class."""

from pathlib import Path
from typing import Any

from sktexture._core.types import FilePath
from sktexture.datasets._bunch import as_dataset
from sktexture.images._files import SUFFIXES
from sktexture.images._output import object_array


def load_folder(folder: FilePath, *, return_X_y: bool = False) -> Any:
    """List the images in a folder that has a subfolder for each class.

    No file is opened: the paths go into a pipeline as they are. Hidden files, and
    files that are not images, are passed over.

    Parameters
    ----------
    folder : path
        The folder that holds the class folders.
    return_X_y : bool, default=False
        Whether to return ``(images, target)`` in place of a Bunch.

    Returns
    -------
    data : Bunch
        With ``images`` (an array of paths, sorted), ``target`` (each one's class name)
        and ``target_names``.

    Examples
    --------
    >>> from sktexture.datasets import load_folder
    >>> X, y = load_folder("tiles/", return_X_y=True)  # doctest: +SKIP
    """
    root = Path(folder).expanduser().absolute()
    if not root.is_dir():
        raise FileNotFoundError(
            f"There is no folder {root}. Give the folder that holds a subfolder of "
            "images for each class."
        )
    found = sorted(path.relative_to(root).parts for path in root.glob("*/**/*"))
    names = [
        parts
        for parts in found
        if parts[-1].lower().endswith(SUFFIXES)
        and not any(part.startswith(".") for part in parts)
    ]
    if not names:
        raise ValueError(
            f"{root} has no subfolders with images ({', '.join(SUFFIXES)}). Put each "
            "class's images in a subfolder of its own."
        )
    paths = object_array([str(root.joinpath(*parts)) for parts in names])
    return as_dataset(paths, [parts[0] for parts in names], return_X_y)
