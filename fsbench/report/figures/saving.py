"""Saving a figure in small files whose bytes depend on the figure alone."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import matplotlib
import numpy as np
from fontTools import subset
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import FigureCanvasPdf
from matplotlib.figure import Figure
from PIL import Image

from fsbench.core.files import refuse_inputs, write_file
from fsbench.core.forks import in_forks
from fsbench.core.progress import track
from fsbench.core.seeds import digest
from fsbench.report.document import Picture
from fsbench.report.figures.style import drawing
from fsbench.report.stamp import Stamp

PNG_COLOURS = 80
SHAPING_TABLES = ["GDEF", "GPOS", "GSUB", "MATH", "kern"]
SHOWN = (
    *("xydata", "array", "clim", "offsets", "sizes", "paths", "text", "position", "xy"),
    *("color", "facecolor", "marker", "markerfacecolor", "linestyle", "height", "width"),
)


@dataclass(frozen=True)
class Drawing:
    name: str
    make: Callable[[], Figure]
    title: str
    caption: str


@dataclass
class Gallery:
    pictures: dict[str, Picture] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)

    def pick(self, *names: str) -> list[Picture]:
        return [self.pictures[name] for name in names if name in self.pictures]


def draw_all(drawings: Sequence[Drawing], folder: Path) -> Gallery:
    """In several processes. Laying a figure out costs far more than stating it, so that is done
    only for the figures whose contents have changed."""
    gallery = Gallery()
    for each in drawings:
        files = _files(folder, each.name)
        gallery.pictures[each.name] = Picture(each.title, each.caption, files[0])
        gallery.files += files
    refuse_inputs(*gallery.files)
    with drawing(), track("Drawing the report", len(drawings)) as advance:
        for _ in in_forks(partial(_bring_up_to_date, folder), drawings):
            advance(1)
    return gallery


def _files(folder: Path, name: str) -> list[Path]:
    return [folder / f"{name}.png", folder / f"{name}.pdf"]


def _bring_up_to_date(folder: Path, wanted: Drawing) -> None:
    figure = wanted.make()
    stamp = Stamp(_files(folder, wanted.name)[0], contents_of(figure), folder)
    if not stamp.recall():
        stamp.save(save_figure(figure, folder, wanted.name))


def contents_of(figure: Figure) -> str:
    """A hash of all that a figure shows."""
    parts: list[object] = [matplotlib.__version__, figure.get_size_inches()]
    parts += [np.array([*axes.get_xlim(), *axes.get_ylim()]) for axes in figure.axes]
    for artist in _artists(figure):
        getters = (getattr(artist, f"get_{name}", None) for name in SHOWN)
        parts += [_hashable(get()) for get in getters if get]
    return digest(*parts)


def _hashable(value: object) -> object:
    if isinstance(value, np.ndarray):
        return np.ma.filled(value)
    if isinstance(value, list | tuple):  # of paths, whose repr would leave out the middle
        return repr([it.vertices.tolist() if hasattr(it, "vertices") else it for it in value])
    return repr(value)


def _artists(figure: Figure) -> Iterator[object]:
    """Without the ticks, which are slow to make; their labels stand for them."""
    for axes in figure.axes:
        yield from (*axes.lines, *axes.images, *axes.collections, *axes.patches, *axes.texts)
        yield from (axes.title, axes.xaxis.label, axes.yaxis.label)
        for axis in (axes.xaxis, axes.yaxis):
            yield from (tick.label1 for tick in axis.majorTicks if tick.label1.get_text())
    yield from figure.texts
    for legend in filter(None, [*figure.legends, *(axes.get_legend() for axes in figure.axes)]):
        yield from legend.get_texts()


def save_figure(figure: Figure, folder: Path, name: str) -> list[Path]:
    files = _files(folder, name)
    for file, content in zip(files, rendered(figure), strict=True):
        write_file(file, content)
    return files


def rendered(figure: Figure) -> tuple[bytes, bytes]:
    """A PNG with a small palette, and a PDF with no date in it."""
    canvas, png, pdf = FigureCanvasAgg(figure), io.BytesIO(), io.BytesIO()
    canvas.draw()
    _with_palette(np.asarray(canvas.buffer_rgba())).save(png, "PNG")
    figure.set_layout_engine(None)  # the layout costs more than the drawing, and is already done
    with _bare_fonts():
        FigureCanvasPdf(figure).print_figure(pdf, metadata={"CreationDate": None})
    return png.getvalue(), pdf.getvalue()


@contextmanager
def _bare_fonts() -> Iterator[None]:
    """A PDF places each glyph itself, so its fonts need no tables for shaping. Cutting those down
    takes a quarter of a figure's time, and matplotlib has no option to leave them out."""
    dropped = getattr(subset.Options, "_drop_tables_default", [])
    before = len(dropped)
    dropped += SHAPING_TABLES
    try:
        yield
    finally:
        del dropped[before:]


def _with_palette(rgba: np.ndarray) -> Image.Image:
    """Add colours to the palette by the error they remove, which keeps flat areas exact.

    Pillow's own quantisers tint the pale bands and shift a method's colour between figures.
    """
    packed = rgba.view(np.uint32)[..., 0]
    values, counts = np.unique(packed, return_counts=True)
    colours = values.view(np.uint8).reshape(-1, 4)[:, :3].astype(int)
    error, nearest = np.full(len(colours), 3 * 256**2), np.zeros(len(colours), np.uint8)
    palette: list[int] = []
    for index in range(min(PNG_COLOURS, len(colours))):
        added = colours[(counts * error).argmax()]
        palette += added.tolist()
        distance = np.square(colours - added).sum(axis=1)
        nearest[distance < error] = index
        error = np.minimum(error, distance)
    image = Image.fromarray(nearest[np.searchsorted(values, packed)])
    image.putpalette(palette)
    return image
