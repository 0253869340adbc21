import subprocess
import sys
from pathlib import Path

from sktexture._core.progress import progress_bar

ROOT = Path(__file__).parents[1]


def test_a_bar_prints_only_if_shown(capsys):
    for shown in False, True:
        with progress_bar(shown, total=3) as bar:
            bar.set_postfix({"best": "high"}, refresh=False)
            bar.update(2)
        printed = capsys.readouterr().err
        assert ("2/3" in printed and "best=high" in printed) if shown else not printed


def test_a_notebook_without_widgets_gets_no_warning():
    script = """
import sys, types, warnings
from sktexture._core.progress import progress_bar

shell = types.SimpleNamespace(config={"IPKernelApp": {}})
sys.modules["IPython"] = types.SimpleNamespace(get_ipython=lambda: shell)
sys.modules["ipywidgets"] = None
warnings.simplefilter("error")
with progress_bar(True, total=3) as bar:
    bar.update(3)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=ROOT
    )
    assert "3/3" in done.stderr
    assert done.returncode == 0
