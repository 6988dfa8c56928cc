"""A t-SNE plot of a library's theorem vectors, coloured by article."""

from collections import Counter
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from conjecture.errors import InputError
from conjecture.statements.embeddings.vectors import embed_library
from conjecture.statements.loading import load_library

COLOURED_ARTICLE_COUNT = 18  # the largest articles; the others are grey
MAX_COLOURED_POINTS = 1500
MAX_GREY_POINTS = 500
_MIN_THEOREM_COUNT = 5
_PALETTE_GREYS = slice(14, 16)


def _list_article_colours() -> list[np.ndarray]:
    """Return the `tab20` palette without its greys, dark shades first."""
    palette = list(colormaps["tab20"](range(20)))
    del palette[_PALETTE_GREYS]
    return [*palette[::2], *palette[1::2]]


def plot_library_map(source: str | Path) -> Figure:
    """Return a deterministic plot of the library `source`, given as for `--library`."""
    library = load_library(source)
    articles = np.array([fact.article for fact in library.theorems()])
    if len(articles) < _MIN_THEOREM_COUNT:
        raise InputError(
            f"{source}: a map needs at least {_MIN_THEOREM_COUNT} theorems, got {len(articles)}."
        )
    largest = [name for name, _ in Counter(articles.tolist()).most_common(COLOURED_ARTICLE_COUNT)]
    order = np.random.default_rng(0).permutation(len(articles))
    is_coloured = np.isin(articles[order], largest)
    sample = np.concatenate(
        [order[is_coloured][:MAX_COLOURED_POINTS], order[~is_coloured][:MAX_GREY_POINTS]]
    )
    _, theorem_vectors = embed_library(library)
    tsne = TSNE(perplexity=min(30, len(sample) / 3), init="random", max_iter=500, random_state=0)
    x, y = tsne.fit_transform(theorem_vectors[sample]).T

    figure = Figure(figsize=(9, 6), layout="constrained")
    axes = figure.add_subplot()
    masks = [(name, articles[sample] == name) for name in largest]
    masks.append(("other articles", ~np.isin(articles[sample], largest)))
    colours = [*_list_article_colours()[: len(largest)], "0.8"]
    handles = {
        name: axes.scatter(x[mask], y[mask], s=12, color=colour, zorder=name in largest)
        for (name, mask), colour in zip(masks, colours, strict=True)
        if mask.any()
    }
    legend = figure.legend(handles.values(), handles, loc="outside right upper", frameon=False)
    for label in legend.get_texts():
        label.set_parse_math(False)  # an article may be named after a user's file
    axes.set_title(f"{len(sample):,} of {len(articles):,} theorems, by t-SNE of their vectors")
    axes.set(xticks=[], yticks=[])
    return figure
