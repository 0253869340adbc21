import re

import pytest

from sktexture.cli import main
from sktexture.datasets import load_textures
from tests.support import save_pngs


@pytest.fixture
def folder(tmp_path):
    X, y = load_textures(size=128, return_X_y=True)
    for name in ("brick", "grass"):
        save_pngs(X[y == name][:4], tmp_path / name)
    return tmp_path


def test_the_built_in_set(capsys):
    assert main(["search"]) == 0
    out, err = capsys.readouterr()
    assert "Searching" in err
    assert len(re.findall(r"\d\.\d{3} \(\d\.\d{3}\)", out)) == 9
    assert re.search(r"Best: normalization (3 sigma|1%-99%), distance \d", out)
    assert out.count("glcm_") == 6


def test_a_small_folder_gets_fewer_folds(folder, capsys):
    assert (
        main(["search", str(folder), "--distances", "1", "1,3", "--select", "2"]) == 0
    )
    out = capsys.readouterr().out
    assert "8 images in 2 classes" in out
    assert "in 4 folds" in out
    assert "distance 1,3" in out
    assert out.count("glcm_") == 2


def test_mistakes_get_one_line_and_no_traceback(folder, capsys):
    def fails(*arguments):
        assert main(["search", *map(str, arguments)]) == 1
        return capsys.readouterr().err.splitlines()[-1]

    assert "no folder" in fails(folder / "absent")
    assert "subfolder" in fails(folder / "brick")
    assert "levels" in fails(folder, "--levels", 1)
    (folder / "brick" / "0.png").write_text("not a picture")
    assert "0.png" in fails(folder)
    for index in range(2):
        (folder / "brick" / f"{index}.png").unlink()
    assert "'brick' has 2 image(s)" in fails(folder)
    (folder / "brick").rename(folder / ".hidden")
    assert "only one class" in fails(folder)
