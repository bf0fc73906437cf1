"""Takes a table's lines and shading out of a picture. An engine takes them for a drawing, and passes over the text."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

_Mask = NDArray[np.bool_]
_Shades = NDArray[np.uint8]

_CONTRAST = 45  # shades of grey between ink and what it is on
_TINT = 20
_DARKEST_PAPER = 150
_MOST_SHADED = 0.4  # of a picture; more is a photograph or a dark screen


class Unruled(NamedTuple):
    picture: Image.Image
    tables: list[tuple[int, int]]
    """The top and bottom of each stretch that lines run down."""
    skew: float
    """The degrees by which it was straightened, anticlockwise."""


def without_ruling(image: Image.Image) -> Unruled | None:
    """A grey picture, straightened, with plain paper in place of lines and shaded rows. None if it has neither."""
    shades = np.asarray(image)
    paper = int(np.median(shades[::8, ::8]))
    unit = max(3, round(max(image.size) / 300))  # a millimetre, on a page
    tinted = shades < paper - _TINT
    # A crooked line stays within a thickened one for long enough, while text still has gaps between its words.
    lined = tinted & _runs(_grown(tinted, unit // 2, 0), 30 * unit, 1)
    if paper < _DARKEST_PAPER or not 0 < lined.mean() < _MOST_SHADED:
        return None
    if degrees := _skew(tinted):
        shades = np.asarray(image.rotate(degrees, Image.Resampling.BICUBIC, fillcolor=paper))
    shades, shaded = _without_shading(shades, paper, unit)
    ink = shades < paper - _CONTRAST
    across = _runs(ink, 2 * unit, 1) & _runs(_grown(ink, 2, 0), 20 * unit, 1)
    borders = across | (_grown(shaded, 2, 0) & ~shaded)
    down = _runs(ink, 2 * unit, 0) & _runs(_grown(ink, 1, 1), 5 * unit, 0, touching=borders)
    lines = _grown(_grown(across | down, 2, 0), 2, 1)
    rows = _runs(_grown(np.any(down | shaded, axis=1).reshape(-1, 1), 2, 0), 10 * unit, 0)[:, 0]
    return Unruled(Image.fromarray(np.where(lines, paper, shades)), _stretches(rows), degrees)


def _skew(ink: _Mask) -> float:
    """The turn, in degrees, that gathers the ink into the fewest rows."""
    ys, xs = np.nonzero(ink[:, ::8])

    def sharpness(degrees: float) -> float:
        rows = np.round(ys - 8 * xs * np.tan(np.radians(degrees))).astype(np.int64)
        return float(np.square(np.bincount(rows - rows.min(initial=0))).sum())

    return max((tenths / 10 for tenths in sorted(range(-30, 31), key=abs)), key=sharpness)


def _without_shading(shades: _Shades, paper: int, unit: int) -> tuple[_Shades, _Mask]:
    """Lightens each band of colour to paper, and turns light text on it dark. Returns where the bands were too."""
    tinted = shades < paper - _TINT
    wide = _runs(tinted, 20 * unit, 1)
    # Light text makes holes in a dark band, which has whole rows above and below it.
    filled = tinted | (~_runs(~wide, 12 * unit, 0) & ~_runs(~tinted, 4 * unit, 1))
    shaded = _runs(_runs(filled, 20 * unit, 1), 3 * unit, 0)
    grounds = np.array(
        [np.median(row[inside]) if inside.any() else 0 for row, inside in zip(shades, shaded, strict=True)]
    )
    plain = shades.copy()
    for top, bottom in _stretches(shaded.any(axis=1) & (np.abs(np.diff(grounds, prepend=0)) < _CONTRAST)):
        band, inside = shades[top:bottom].astype(np.float32), shaded[top:bottom]
        ground = float(np.median(band[inside]))
        is_light = _is_light_on(band[inside], ground)
        darkness = (band - ground) / max(paper - ground, 1) if is_light else 1 - band / max(ground, 1)
        plain[top:bottom][inside] = (paper * (1 - darkness.clip(0, 1)))[inside]
    return plain, shaded


def _stretches(rows: _Mask) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(rows, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _is_light_on(band: NDArray[np.float32], ground: float) -> bool:
    """Whether a band has light text. Its dark pixels count for less, as they may be lines."""
    return bool(2 * (band > ground + _CONTRAST).sum() > (band < ground - _CONTRAST).sum())


def _runs(mask: _Mask, length: int, axis: int, touching: _Mask | None = None) -> _Mask:
    """The pixels in an unbroken run of at least this length along an axis, which must meet `touching` if given."""
    if axis == 0:
        return _runs(mask.T, length, 1, None if touching is None else touching.T).T
    padded = np.pad(mask, ((0, 0), (0, 1))).ravel()
    starts, ends = np.flatnonzero(np.diff(padded, prepend=False)).reshape(-1, 2).T
    is_long = ends - starts >= length
    kept = np.zeros((mask.shape[0], mask.shape[1] + 1), bool)
    for start, end in zip(starts[is_long].tolist(), ends[is_long].tolist(), strict=True):
        row, first = divmod(start, kept.shape[1])
        columns = slice(first, first + end - start)
        kept[row, columns] = touching is None or touching[row, columns].any()
    return kept[:, :-1]


def _grown(mask: _Mask, pixels: int, axis: int) -> _Mask:
    """The mask, widened on both sides along an axis."""
    grown = mask.copy()
    source, target = np.moveaxis(mask, axis, 0), np.moveaxis(grown, axis, 0)
    for shift in range(1, pixels + 1):
        target[shift:] |= source[:-shift]
        target[:-shift] |= source[shift:]
    return grown
