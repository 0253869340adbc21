"""The digital phantom of the Image Biomarker Standardisation Initiative."""

import csv
import json
import re
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest

from sktexture import ROI, descriptors
from tests.support import H, needs

FAMILIES = {
    "statistics": descriptors.FirstOrder,
    "histogram": descriptors.LevelHistogram,
    "glcm": descriptors.GLCM,
    "glrlm": descriptors.RunLength,
    "glszm": descriptors.SizeZone,
    "gldzm": descriptors.DistanceZone,
    "ngtdm": descriptors.GreyToneDifference,
    "ngldm": descriptors.Dependence,
}
AGGREGATIONS = {
    "": {},
    "2D, averaged": {"aggregate": "mean", "slices": "mean"},
    "2D, slice-merged": {"aggregate": "merge", "slices": "mean"},
    "2.5D, direction-merged": {"aggregate": "mean", "slices": "merge"},
    "2.5D, merged": {"aggregate": "merge", "slices": "merge"},
    "3D, averaged": {"aggregate": "mean", "slices": None},
    "3D, merged": {"aggregate": "merge", "slices": None},
    "2D": {"slices": "mean"},
    "2.5D": {"slices": "merge"},
    "3D": {"slices": None},
}


@pytest.fixture
def blocks(data_dir):
    """The reference rows of our families, by family and aggregation."""
    text = (data_dir / "ibsi" / "reference_values.csv").read_text("utf-8")
    rows = [
        row for row in csv.DictReader(text.splitlines()) if row["family"] in FAMILIES
    ]
    grouped = groupby(rows, lambda row: (row["family"], row["aggregation"]))
    return {key: list(block) for key, block in grouped}


@pytest.fixture(params=["arrays", "nifti"])
def phantom(request, data_dir):
    folder = data_dir / "ibsi"
    if request.param == "nifti":
        needs("nibabel")
        return ROI(folder / "phantom.nii.gz", folder / "mask.nii.gz")
    stored = json.loads((folder / "phantom.json").read_text("utf-8"))
    image, mask = np.array(stored["image"]), np.array(stored["mask"])
    return ROI(image, mask, spacing=stored["spacing_mm"])


@pytest.mark.parametrize(
    "levels", [{"levels": 6, "value_range": (1, 6)}, {"bin_width": 1}], ids=str
)
def test_all_449_values_pass(blocks, phantom, levels):
    passes = {}
    for (family, aggregation), rows in blocks.items():
        step = FAMILIES[family](features="ibsi", **levels, **AGGREGATIONS[aggregation])
        for row, value in zip(rows, step.fit_transform([phantom])[0], strict=True):
            allowed = max(float(row["tolerance"]), float(row["rounding"]))
            passes[row["tag"]] = abs(value - float(row["value"])) <= allowed
    assert [tag for tag, passed in passes.items() if not passed] == []
    assert len(passes) == 449


@pytest.mark.parametrize("family", FAMILIES.values())
def test_the_docs_list_the_features_in_order(family):
    page = (Path(__file__).parents[1] / "docs/features/ibsi.md").read_text("utf-8")
    (section,) = [
        part for part in page.split("###") if f": `{family.__name__}`" in part
    ]
    step = family(features="ibsi", levels=4, value_range=(0, 3)).fit([H])
    assert re.findall(r"\| \w{4} \| `(\w+)` \|", section) == step.features_
