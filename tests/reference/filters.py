"""Filter responses, one whole window at a time."""

import numpy as np

LAWS = {
    "l": [1, 4, 6, 4, 1],
    "e": [-1, -2, 0, 2, 1],
    "s": [-1, 0, 2, 0, -1],
    "w": [-1, 2, 0, -2, 1],
    "r": [1, -4, 6, -4, 1],
}


def magnitudes(image, mask, weights):
    """Return the absolute response of each window that is inside the mask."""
    height, width = weights.shape
    found = []
    for row in range(image.shape[0] - height + 1):
        for column in range(image.shape[1] - width + 1):
            window = slice(row, row + height), slice(column, column + width)
            if mask[window].all():
                found.append(abs(np.sum(image[window] * weights)))
    return np.array(found or [np.nan])


def laws(image, mask):
    """Return the energy of each mask, by name."""
    return {
        f"laws_{down}5{along}5": magnitudes(
            image, mask, np.outer(LAWS[down], LAWS[along])
        ).mean()
        for down in LAWS
        for along in LAWS
    }


def gabor(image, mask, frequency, degrees, bandwidth):
    """Return the mean, deviation and mean square of the magnitude."""
    octaves = (2**bandwidth + 1) / (2**bandwidth - 1)
    sigma = np.sqrt(np.log(2) / 2) * octaves / (np.pi * frequency)
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    reach = int(np.ceil(max(3 * sigma * abs(cosine), 3 * sigma * abs(sine), 1)))
    down, right = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    envelope = np.exp(-(down**2 + right**2) / (2 * sigma**2)) / (2 * np.pi * sigma**2)
    wave = np.exp(2j * np.pi * frequency * (right * cosine - down * sine))
    found = magnitudes(image - image[mask].mean(), mask, envelope * wave)
    return [found.mean(), found.std(), np.mean(found**2)]
