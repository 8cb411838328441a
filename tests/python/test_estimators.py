import json
import os
import pickle
import re
import subprocess
from pathlib import Path

import chromatex
import numpy as np
import pandas as pd
import pytest
import tifffile
from chromatex import Classifier, Features, Selector
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

X, Y = load_wine(return_X_y=True)


@pytest.mark.parametrize("estimator", [Selector(threads=1), Classifier(threads=1)], ids=repr)
def test_the_checks_of_scikit_learn_pass(estimator):
    check_estimator(estimator)


def test_a_forward_search_follows_the_lambda_of_wilks():
    def wilks(columns):
        within = np.vstack([X[Y == k] - X[Y == k].mean(0) for k in range(3)])[:, columns]
        total = (X - X.mean(0))[:, columns]
        return np.linalg.det(within.T @ within) / np.linalg.det(total.T @ total)

    chosen = []
    for _ in range(5):
        chosen.append(min(set(range(13)) - set(chosen), key=lambda c: wilks([*chosen, c])))
    selector = Selector(max_features=5).fit(X, Y)
    assert selector.subsets_[-1].tolist() == chosen
    assert_array_equal(selector.transform(X), X[:, sorted(chosen)])


@pytest.mark.parametrize("search", ["sfs", "sffs", "aco"])
@pytest.mark.parametrize("criterion", ["trace", "knn", "precision"])
def test_searches_obey_force_and_exclude(search, criterion):
    frame = load_wine(as_frame=True).data
    selector = Selector(search, criterion=criterion, max_features=3, force="ash", exclude="*o*")
    names = selector.set_params(ant_rounds=3).fit(frame, Y).get_feature_names_out()
    assert len(names) == 3 and "ash" in names and not any("o" in name for name in names)


def test_a_classifier_equals_the_model_of_the_command(command, paths, labels):
    features = Features("haralick,lbp", spaces="rgb", distances=1)
    frame = features.set_output(transform="pandas").fit_transform(paths)
    groups = np.arange(len(paths)) % 5
    frame.astype(float).assign(label=labels, group=groups).to_csv("table.csv", index=False)
    command("classify", "table.csv", "--table", "--out=out", "--folds=2", "--max-features=4")
    fitted = Classifier(max_features=4).fit(frame, labels, groups)
    model = chromatex.load("out/model.h5")
    assert_array_equal(frame.columns[fitted.support_], model.feature_names_in_)
    assert_array_equal(fitted.predict_proba(frame), model.predict_proba("table.csv"))
    assert_array_equal(fitted.predict(frame), model.predict(frame))
    assert fitted.search_ in json.loads(Path("out/result.json").read_text())["runs"]


def test_groups_keep_near_copies_out_of_validation():
    random = np.random.default_rng(0)
    groups = np.arange(200) // 5
    noise = random.normal(size=(40, 6))[groups] + random.normal(0, 0.01, (200, 6))
    model = Classifier("none", metric="range", neighbours=1)
    assert model.fit(noise, groups % 2).validation_score_ == 1
    assert model.fit(noise, groups % 2, groups).validation_score_ < 0.75


def test_a_pipeline_is_searched_scored_and_pickled(arrays, labels):
    groups = np.arange(len(arrays)) % 5
    steps = Features("haralick", spaces="lab"), Selector(max_features=4), Classifier("none")
    pipeline = make_pipeline(*steps)
    assert min(cross_val_score(pipeline, arrays, labels, groups=groups, cv=GroupKFold(2))) > 0.6
    search = GridSearchCV(pipeline, {"features__levels": [4, 8]}, cv=GroupKFold(2))
    best = search.fit(arrays, labels, groups=groups, classifier__groups=groups).best_estimator_
    stem = f"haralick/lab/n{search.best_params_['features__levels']}/"
    assert [name.startswith(stem) for name in best[:-1].get_feature_names_out()] == [True] * 4
    copy = pickle.loads(pickle.dumps(best))
    assert_array_equal(copy.predict_proba(arrays), best.predict_proba(arrays))


def test_features_learn_the_ranges_of_a_scene_from_training_images():
    random = np.random.default_rng(0)
    for name, scale in ("a.tif", 1), ("b.tif", 9):
        bands = random.normal(0, scale, (20, 20, 5)).astype(np.float32)
        tifffile.imwrite(name, bands, photometric="minisblack", planarconfig="contig")
    fitted = pickle.loads(pickle.dumps(Features("haralick", spaces="rgb").fit(["a.tif"])))
    both = fitted.transform(pd.DataFrame({"path": ["a.tif", "b.tif"]}))
    assert both.shape[1] == len(fitted.get_feature_names_out())
    assert_array_equal(both[:1], clone(fitted).fit_transform(["a.tif"]))
    assert_array_equal(both[1:], fitted.transform(["b.tif"]))


def test_parameters_are_options_and_every_feature_option_is_one():
    text = subprocess.check_output([os.environ["CHROMATEX"], "classify", "--help"], text=True)

    def options(part):
        return {name.replace("-", "_") for name in re.findall(r"^ +--([a-z-]+)", part, re.M)}

    features = {name.removeprefix("neutrosophic_") for name in Features().get_params()}
    assert options(text[text.index("Haralick f") : text.index("Selection")]) < features
    assert (features | set(Classifier().get_params())) - options(text) == {"feature_names"}


@pytest.mark.parametrize(
    "estimator, groups, message",
    [
        (Selector("none"), None, "one of sfs, sffs and aco"),
        (Selector(max_features=0), None, "--max-features 0"),
        (Selector(force="colour"), None, "matches no feature"),
        (Selector(feature_names=["a"]), None, "13 different names"),
        (Classifier(metric="forest"), None, "--metric forest"),
        (Classifier(), [1, 2], "each of the 178 rows"),
        (Classifier(), [np.nan] * 178, "each of the 178 rows"),
    ],
)
def test_bad_input_is_named(estimator, groups, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, Y, groups)
