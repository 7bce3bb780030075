"""Recipes of thresholds and watersheds. Each takes a grey image and a diameter, and labels its objects."""

import cv2
import numpy as np
from scipy import ndimage
from skimage import filters, segmentation

from metalgo.arrays import Mask
from metalgo_seg.objects.contrast import Image
from metalgo_seg.scene import LabelMap


def otsu_watershed(image: Image, diameter: float) -> LabelMap:
    smooth = _blur(image, 1)
    return _split_at_necks(smooth > filters.threshold_otsu(smooth), diameter)


def li_peaks(image: Image, diameter: float) -> LabelMap:
    smooth, hills = _blur(image, 1), _blur(image, diameter / 6)
    inside = ndimage.binary_fill_holes(smooth > filters.threshold_li(smooth[::2, ::2], tolerance=1e-3))
    return flood(-hills, _peaks(hills, diameter) & inside, inside)


def local_threshold(image: Image, diameter: float) -> LabelMap:
    smooth, window = _blur(image, 1), np.ones((_odd(diameter),) * 2, np.uint8)
    ground = cv2.blur(cv2.erode(smooth, window), window.shape)
    rise = cv2.blur(cv2.dilate(smooth, window), window.shape) - ground
    return _split_at_necks((smooth - ground > 0.5 * rise) & (smooth - ground > _faint(smooth)), diameter)


def laplacian_blobs(image: Image, diameter: float) -> LabelMap:
    sigma = diameter / 6
    response = -cv2.Laplacian(_blur(image, sigma), cv2.CV_32F) * sigma**2
    return _split_at_necks((response > 0.01) & (image - np.percentile(image, 10) > _faint(image)), diameter)


def edge_watershed(image: Image, diameter: float) -> LabelMap:
    smooth = _blur(image, 1)
    cores = _split_at_necks(smooth > filters.threshold_otsu(smooth), diameter)
    reach = np.ones((_odd(diameter / 4),) * 2, np.uint8)
    near = cv2.dilate((cores > 0).view(np.uint8), reach) > 0
    seeds = np.where(segmentation.find_boundaries(cores), 0, cores + 1) * ((cores > 0) | ~near)
    band = cv2.dilate(near.view(np.uint8), reach) > 0
    labels: LabelMap = np.maximum(segmentation.watershed(filters.sobel(smooth), seeds, mask=band) - 1, 0)
    return labels


def flood(relief: Image, seeds: Mask, inside: Mask) -> LabelMap:
    """Grow each patch of `seeds` over `inside`. A piece that has no seed is an object as it stands."""
    count, markers = cv2.connectedComponents(seeds.view(np.uint8))
    labels: LabelMap = segmentation.watershed(relief, markers, mask=inside)
    missed = inside & (labels == 0)
    labels[missed] = cv2.connectedComponents(missed.view(np.uint8), connectivity=4)[1][missed] + count
    return labels


def _split_at_necks(inside: Mask, diameter: float) -> LabelMap:
    inside = ndimage.binary_fill_holes(inside)
    depth = _blur(np.asarray(cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L2, 5)), diameter / 12)
    return flood(-depth, _peaks(depth, diameter) & inside, inside)


def _peaks(relief: Image, diameter: float) -> Mask:
    return np.asarray(relief == cv2.dilate(relief, np.ones((_odd(diameter * 0.6),) * 2, np.uint8)))


def _faint(image: Image) -> float:
    """How far above the ground the dimmest object may be."""
    return float(0.5 * (filters.threshold_otsu(image) - np.percentile(image[::2, ::2], 10)))


def _blur(image: Image, sigma: float) -> Image:
    return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma), np.float32)


def _odd(size: float) -> int:
    return max(3, int(size) | 1)
