"""Searches, metrics and neighbours."""

import importlib
import subprocess
import sys
from functools import partial

import faiss
import numpy as np
from harness import (
    OUT,
    ROOT,
    SCRATCH,
    SHARED,
    duration,
    heading,
    job,
    least,
    micro,
    ratio,
    result,
    row,
    targets,
    timed,
)
from inputs import digit_table, public, stored
from mlxtend.feature_selection import SequentialFeatureSelector
from sklearn import feature_selection
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

PAPER = f"--job {ROOT}/jobs/porebski.ini --illuminant a"
KLAR = """suppressMessages(library(klaR)); d <- read.csv(commandArgs(TRUE)[1], header = FALSE)
s <- system.time(fit <- greedy.wilks(d[-1], factor(d[[1]]), niveau = 1e-12))
cat(s[["elapsed"]], nrow(fit$results))"""


def select_seconds(command: str, name: str, options: str) -> list[float]:
    def seconds(target: str) -> float:
        return job(command, public(name), f"{options} --simd {target}", keep="features")["select"]

    return [least(partial(seconds, target)) for target in targets()]


def compare(case: str, ours: list[float], peer_name: str, peer: float) -> None:
    ratios = " / ".join(ratio(peer, seconds) for seconds in ours)
    row(case, " / ".join(map(duration, ours)), peer_name, duration(peer), ratios)


def comparison(title: str) -> None:
    heading(title, "Work", "Ours, " + " / ".join(targets()), "Peer", "Peer's time", "Ratio")


def determinants(scatters: list[np.ndarray], subset: np.ndarray) -> None:
    for scatter in scatters:
        np.linalg.slogdet(scatter[np.ix_(subset, subset)])


def scatter_searches() -> None:
    comparison("Wilks and trace: 50 of OuTex's 2,184 features, 680 rows")
    x, y = stored(public("outex"), PAPER)
    sys.path.append(str(SHARED / "reference"))
    for criterion in ("wilks", "trace"):
        for search in ("sfs", "sffs") if (SHARED / "reference").exists() else ():
            ours = select_seconds(
                "classify", "outex", f"{PAPER} --search {search} --criterion {criterion}"
            )
            select = importlib.import_module("selection").select
            peer = timed(partial(select, x, y, 50, search == "sffs", criterion, 0.75))
            compare(f"{search}, {criterion}", ours, "NumPy", peer)

        ours = select_seconds("classify", "outex", f"{PAPER} --search aco --criterion {criterion}")
        subsets = result()["runs"]["aco"]["evaluations"]
        means = np.array([x[y == k].mean(axis=0) for k in range(y.max() + 1)])
        scatters = [
            rows.T @ rows + np.eye(x.shape[1]) for rows in (x - means[y], x - x.mean(axis=0))
        ]
        peer = subsets * timed(partial(determinants, scatters, np.arange(0, 2150, 43)))
        compare(f"aco, {criterion}, {subsets:,} subsets", ours, "NumPy, determinants only", peer)

    # klaR stops on collinear columns, so it gets one matrix of one space.
    small = f"{PAPER} --spaces lab --exclude */sum_variance,*/c?c[23]/* --max-correlation 1"
    columns = [c for c in range(13) if c != 6]
    x, y = stored(public("outex"), small)
    np.savetxt(SCRATCH / "klar.csv", np.column_stack([y, x[:, columns]]), delimiter=",")
    printed = subprocess.check_output(["Rscript", "-e", KLAR, SCRATCH / "klar.csv"], text=True)
    seconds, steps = printed.split()
    ours = select_seconds("classify", "outex", f"{small} --search sfs --max-features {steps}")
    compare(f"sfs, wilks, {steps} of 12 features", ours, "klaR", float(seconds))


def neighbour_searches() -> None:
    comparison("Neighbour criteria")
    small = f"{PAPER} --spaces lab --criterion knn --max-correlation 1 --max-features 5"
    x, y = stored(public("outex"), small)
    x = (x - x.min(axis=0)) / np.maximum(np.ptp(x, axis=0), 1e-12)
    nearest = KNeighborsClassifier(1)
    sklearn = feature_selection.SequentialFeatureSelector(nearest, n_features_to_select=5)
    for search in ("sfs", "sffs"):
        ours = select_seconds("classify", "outex", f"{small} --search {search}")
        mlxtend = SequentialFeatureSelector(nearest, 5, floating=search == "sffs")
        peers = {"mlxtend": mlxtend, **({"scikit-learn": sklearn} if search == "sfs" else {})}
        peer, name = min((timed(partial(tool.fit, x, y)), name) for name, tool in peers.items())
        compare(f"{search}, knn: 5 of 78, 680 rows", ours, f"{name}, 5-fold", peer)

    def numpy_subset(rows: int, size: int, top: int) -> float:
        terms = np.random.default_rng(1).random((size, rows, rows), np.float32)
        nearest_of = np.argmin if top == 1 else partial(np.argpartition, kth=top)
        return timed(lambda: nearest_of(terms.sum(axis=0), axis=1))

    second = f"--job {ROOT}/jobs/rashno.ini"
    for command, name, options, search, criterion in [
        ("classify", "outex", f"{PAPER} --spaces rgb,lab,hsv --max-features 20", "aco", "knn"),
        ("retrieve", "corel", f"{second} --max-features 20", "sfs", "precision"),
        ("retrieve", "corel", f"{second} --max-features 20", "sffs", "precision"),
        ("retrieve", "corel", second, "aco", "precision"),
    ]:
        stored(public(name), options)
        ours = select_seconds(command, name, f"{options} --search {search} --criterion {criterion}")
        run = result()["runs"][search]
        size = run["path"][-1]["size"]
        # A sequential step, or an ant's exchange, adds one term to a kept sum.
        each = numpy_subset(result()["train"], 2, 1 if criterion == "knn" else 20)
        case = f"{search}, {criterion}: {size} features, {run['evaluations']:,} subsets"
        compare(case, ours, "NumPy, one term a subset", each * run["evaluations"])

    table = SCRATCH / "corel.csv"
    with table.open("w") as file:
        subprocess.run([ROOT / "build/chromatex", "export", OUT], stdout=file, check=True)
    ours = [found["real_time"] / 1e3 for found in micro("selection_bench", "^one_blocks", table)]
    compare(
        "One 84-feature subset, 1,000 images",
        ours,
        "NumPy, stored terms",
        numpy_subset(1000, 84, 20),
    )
    ants = micro("selection_bench", "^aco_against", table)[0]
    print(
        f"\nLeave-one-out precision: ant colony {ants['aco']:.2%}; "
        f"the best of as many ({ants['subsets']:,.0f}) random subsets {ants['best_random']:.2%}."
    )


def metrics() -> None:
    def fold(tools: list[object], x: np.ndarray, y: np.ndarray) -> None:
        roots = np.sign(x) * np.sqrt(abs(x))
        held = np.random.default_rng(1).random(len(x)) < 0.2
        make_pipeline(StandardScaler(), *tools).fit(roots[~held], y[~held]).predict(roots[held])

    comparison("Metrics: one validation fold, fitted and scored")
    tall = digit_table(20_000, 1000, 0.9)
    for name, data, reading in (("OuTex", public("outex"), ""), ("a table", tall, "--table")):
        x, y = stored(data, reading)
        peers: dict[str, list[object]] = {
            "lda": [LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.3)],
            "pca": [PCA(64, random_state=0), KNeighborsClassifier(1)],
        }
        for metric, tools in peers.items():
            options = f"{reading} --search none --metric {metric} --shrinkage 0.3 --neighbours 1"
            timings = [
                job("classify", data, f"{options} --simd {target}", keep="features")
                for target in targets()
            ]
            ours = [timing["stages"]["validate"]["seconds"] / 5 for timing in timings]
            case = f"{metric} on {name}, {len(x):,} x {x.shape[1]:,}"
            compare(case, ours, "scikit-learn", timed(partial(fold, tools, x, y)))


def neighbours() -> None:
    heading(
        "The 20 nearest of 100,000 rows", "Dimensions", "Queries", "Ours", "FAISS flat", "Ratio"
    )
    faiss.omp_set_num_threads(1)
    random = np.random.default_rng(1)
    for found in micro("learning_bench", "^nearest"):
        dimensions, count = map(int, found["name"].split("/")[1:])
        index = faiss.IndexFlatL2(dimensions)
        index.add(random.standard_normal((100_000, dimensions), np.float32))
        queries = random.standard_normal((count, dimensions), np.float32)
        ours, peer = found["real_time"] / 1e3, timed(partial(index.search, queries, 20))
        row(dimensions, f"{count:,}", duration(ours), duration(peer), ratio(peer, ours))


def near_copies() -> None:
    heading("The search for near copies", "Pictures", "Count", "Time", "Copies found")
    for found in micro("near_copies_bench", "^search"):
        kind, count = found["name"].split("/")[1:]
        row(kind, f"{int(count):,}", duration(found["real_time"] / 1e3), int(found["copies"]))
