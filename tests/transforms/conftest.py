"""The libraries whose transforms are converted, and photographs for them."""

import importlib

import numpy as np
import pytest
import skimage.data
from PIL import Image


def pytest_collection_modifyitems(items):
    for item in items:
        if {"tv", "v2", "timm_data"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


def library(name):
    return pytest.importorskip(name, reason="it comes with ./dev test --all")


@pytest.fixture(params=["v1", "v2"])
def tv(request):
    library("torchvision")
    return importlib.import_module("torchvision.transforms" + ".v2" * (request.param == "v2"))


@pytest.fixture
def v2():
    return library("torchvision.transforms.v2")


@pytest.fixture
def timm_data():
    return library("timm.data")


@pytest.fixture(scope="session")
def photographs():
    """Landscape, portrait and tiny."""
    cat, coffee = skimage.data.chelsea(), skimage.data.coffee()
    return [
        np.ascontiguousarray(x)
        for x in (cat[::3, ::3], coffee[40:371:2, 200:371:2], cat[99:110, 150:167])
    ]


@pytest.fixture(scope="session")
def by_library():
    """Returns a transform's result for an array, which it gets as a Pillow image."""
    return lambda transform, pixels: np.atleast_3d(transform(Image.fromarray(pixels)))
