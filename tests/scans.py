"""Write one oblique grid as NIfTI and as DICOM."""

import numpy as np
from scipy.spatial.transform import Rotation

from tests.support import needs

SPACING = (2.5, 0.7, 0.5)
_AXES = Rotation.from_euler("xz", [15, 10], degrees=True).as_matrix()  # in LPS
_ORIGIN = np.array([-30.0, 12.5, 100.0])

# From (x, y, z) indices to RAS.
AFFINE = np.eye(4)
AFFINE[:3] = [[-1], [-1], [1]] * np.column_stack([_AXES * SPACING[::-1], _ORIGIN])


def save_nifti(path, volume, affine=AFFINE):
    needs("nibabel").Nifti1Image(volume.T, affine).to_filename(path)
    return path


def save_series(folder, volume, edit=lambda index, dataset: None):
    """Return a file for each slice; names and instance numbers are out of order."""
    pydicom = needs("pydicom")
    folder.mkdir(parents=True, exist_ok=True)
    series, paths = pydicom.uid.generate_uid(), []
    for index, number in enumerate(np.random.default_rng(0).permutation(len(volume))):
        dataset = pydicom.Dataset()
        dataset.SOPClassUID = pydicom.uid.CTImageStorage
        dataset.SeriesInstanceUID, dataset.InstanceNumber = series, int(number)
        position = _ORIGIN + index * SPACING[0] * _AXES[:, 2]
        dataset.ImagePositionPatient = position.round(6).tolist()
        dataset.ImageOrientationPatient = _AXES.T[:2].round(8).ravel().tolist()
        dataset.PixelSpacing, dataset.SliceThickness = list(SPACING[1:]), 5
        dataset.set_pixel_data(volume[index], "MONOCHROME2", 16)
        edit(index, dataset)
        paths.append(folder / f"{number}.dcm")
        dataset.save_as(paths[-1], enforce_file_format=True)
    return paths
