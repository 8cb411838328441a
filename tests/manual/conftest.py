"""Tiny inputs, under the names that the manual uses."""

import json
import os
import shutil

import numpy as np
import pytest
import tifffile
from osgeo import gdal, ogr, osr
from pages import ROOT, named_tables
from PIL import Image

random = np.random.default_rng(1)


def texture(kind, height, width):
    """Noise in one of two stains."""
    stain = [(170, 70, 150), (190, 110, 170)][kind]
    return (random.integers(0, 60, (height, width, 3)) + stain).astype("u1")


def halves(side):
    return np.hstack([texture(kind, side, side // 2) for kind in (0, 1)])


def square(left, top, side):
    corners = [(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]
    return {
        "type": "Polygon",
        "coordinates": [[[left + x * side, top + y * side] for x, y in corners]],
    }


def new_file(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_classes(folder, classes, name, count, side):
    for kind, label in enumerate(classes):
        for number in range(count):
            path = new_file(folder / label / name.format(number + 1))
            Image.fromarray(texture(kind, side, side)).save(path)


def write_photos(folder):
    write_classes(folder / "photos", ["oak", "pine"], "{:03}.jpg", 4, 128)
    write_classes(folder / "other-hospital", ["oak", "pine"], "patient-{}.png", 2, 32)
    write_classes(folder / "tiles", ["tumour", "stroma"], "1A_CRC-Prim-HE-{:02}_022.tif", 3, 64)
    write_classes(folder / "cohort", ["tumour", "stroma"], "{}.png", 2, 32)
    for name in ["new-photos/a.jpg", "sample.jpg", "photo.jpg"]:
        Image.fromarray(texture(0, 48, 48)).save(new_file(folder / name))


def write_tables(folder):
    manifest = ["path,label,scan,grade"]
    features = ["label,width,height"]
    for photo in sorted(folder.glob("photos/*/*")):
        path, label = photo.relative_to(folder), photo.parent.name
        manifest.append(f"{path},{label},{path},{label}")
        features.append(f"{label},{len(label) + random.random()},{random.random()}")
    for name, lines in [("list.csv", manifest), ("features.csv", features)]:
        (folder / name).write_text("\n".join(lines))
    for name, text in named_tables():
        (folder / name).write_text(text)


def write_slides(folder):
    mark = "Aperio Image Library|MPP = 0.5"
    for name in ["slides/a.svs", "slides/b.ndpi", "new.svs"]:
        path = new_file(folder / name)
        tifffile.imwrite(path, halves(512), tile=(256, 256), description=mark, metadata=None)
    regions = [
        {
            "type": "Feature",
            "geometry": square(left, top, 256),
            "properties": {"objectType": "annotation", "classification": {"name": label}},
        }
        for left, label in [(0, "tumour"), (256, "stroma")]
        for top in (0, 256)
    ]
    for name in ["drawn/a.geojson", "drawn/b.geojson"]:
        new_file(folder / name).write_text(
            json.dumps({"type": "FeatureCollection", "features": regions})
        )


def write_scene(folder):
    """Twelve bands of 48x48 pixels of 10 metres, with three fields of each class."""
    gdal.UseExceptions()
    system = osr.SpatialReference()
    system.ImportFromEPSG(32615)
    scene = gdal.GetDriverByName("GTiff").Create(
        str(folder / "scene.tif"), 48, 48, 12, gdal.GDT_UInt16
    )
    scene.SetGeoTransform((500000, 10, 0, 4000480, 0, -10))
    scene.SetSpatialRef(system)
    scene.WriteArray(np.vstack([halves(48).transpose(2, 0, 1) for _ in range(4)]).astype("u2") * 20)
    fields = ogr.GetDriverByName("GPKG").CreateDataSource(str(folder / "fields.gpkg"))
    layer = fields.CreateLayer("fields", system, ogr.wkbPolygon)
    layer.CreateField(ogr.FieldDefn("class", ogr.OFTString))
    for left, label in [(500000, "forest"), (500320, "meadow")]:
        for bottom in range(4000000, 4000480, 160):
            field = ogr.Feature(layer.GetLayerDefn())
            field["class"] = label
            field.SetGeometry(ogr.CreateGeometryFromJson(json.dumps(square(left, bottom, 150))))
            layer.CreateFeature(field)


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    for write in (write_photos, write_tables, write_slides, write_scene):
        write(folder)
    shutil.copytree(ROOT / "jobs", folder / "jobs")
    new_file(folder / "build/chromatex").symlink_to(os.environ["CHROMATEX"])
    return folder


@pytest.fixture
def among_inputs(inputs, tmp_path, monkeypatch):
    """Works in a fresh copy of the inputs, with the program on PATH."""
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "work", symlinks=True))
    monkeypatch.setenv("PATH", str(inputs / "build"), prepend=os.pathsep)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
