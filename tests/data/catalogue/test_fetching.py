import errno
import gzip
import hashlib
import io
import json
import logging
import subprocess
import sys
import threading
import zipfile
from contextlib import contextmanager

import numpy as np
import pytest

from fsbench.core import progress
from fsbench.core.errors import FsbenchWarning, InputError, RunError
from fsbench.data.catalogue import download
from fsbench.data.catalogue.entries import find_entry
from fsbench.data.loading import fetch, load
from tests.data.loopback import cut_short, labelled, mat_bytes, openml_refusal, silence

X, Y = labelled(12, 1500, 2)
SMALL = mat_bytes(X, Y)
SPOILT = SMALL[:-1] + b"?"


@pytest.mark.parametrize(
    ("name", "file", "shape"),
    [
        ("SMK_CAN", "SMK-CAN-187", (187, 19993, 2)),
        ("GLI_85", "GLI-85", (85, 22283, 2)),
        ("CLL_SUB", "CLL-SUB-111", (111, 11340, 3)),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_gene_set_is_downloaded_once(server, caplog, name, file, shape):
    caplog.set_level(logging.INFO, "fsbench")
    X, y = labelled(*shape)
    server.publish(file, mat_bytes(X, y))
    for _ in range(2):
        data = load(name)
        np.testing.assert_array_equal(data.X, X)
        np.testing.assert_array_equal(data.y, y - 1)
    assert (data.name, str(data.proportions), data.params["sabce"]["hidden"]) == (
        name,
        "50:50",
        [250],
    )
    assert len(server.requests) == 1
    assert caplog.messages == [f"Downloading {name}"]


def test_a_large_gene_set_has_a_second_address(server):
    X, y = labelled(111, 11340, 3)
    server.publish("CLL-SUB-111", content := mat_bytes(X, y))
    del server.replies["/skfeature/CLL-SUB-111.mat"]
    server.serve("/second/CLL_SUB_111.mat", content)
    np.testing.assert_array_equal(load("CLL_SUB").X, X)


def test_a_download_shows_its_progress(server):
    bars = []

    @contextmanager
    def display(description, total):
        bars.append((total, steps := []))
        yield steps.append

    server.publish("colon", SMALL)
    token = progress.display.set(display)
    load("skfeature:colon")
    progress.display.reset(token)
    ((total, steps),) = bars
    assert total == len(SMALL) <= sum(steps) < 2 * len(SMALL)


@pytest.mark.parametrize("fault", [503, cut_short(SMALL), SPOILT], ids=["busy", "cut", "damaged"])
def test_a_passing_fault_is_retried(server, fault):
    server.publish("colon", SMALL, fault, fault)
    np.testing.assert_array_equal(load("skfeature:colon").X, X)
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("fault", "cause", "attempts"),
    [
        (404, "HTTP 404", 1),
        (503, "HTTP 503", 3),
        (cut_short(SMALL), "cut short", 3),
        (SPOILT, "checksum is wrong", 3),
        (silence, "no answer in time", 3),
        (lambda handler: None, "no connection", 3),
    ],
    ids=["absent", "busy", "cut", "damaged", "silent", "hung up"],
)
def test_a_failure_names_the_address_and_the_way_out(
    server, home, monkeypatch, fault, cause, attempts
):
    if fault is silence:
        monkeypatch.setattr(download, "TIMEOUT_SECONDS", (4, 0.3))
    url = server.publish("colon", SMALL, *[fault] * attempts)
    with pytest.raises(RunError, match=f"{url} .*{cause}.*fsbench fetch skfeature:colon --from"):
        load("skfeature:colon")
    assert not home.exists()
    np.testing.assert_array_equal(load("skfeature:colon").X, X)


def test_a_process_killed_in_mid_download_leaves_nothing_in_the_way(server, home, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(home.parent))
    started = threading.Event()

    def stall(handler):
        cut_short(SMALL)(handler)
        started.set()
        silence(handler)

    server.publish("colon", SMALL, stall)
    script = "from fsbench import load\nfrom fsbench.data.catalogue import entries\n"
    script += f"entries._document = lambda: {server.catalogue!r}\nload('skfeature:colon')"
    with subprocess.Popen([sys.executable, "-c", script]) as process:
        assert started.wait(60)
        process.kill()
    assert not home.exists()
    np.testing.assert_array_equal(load("skfeature:colon").X, X)


def test_a_full_disk_is_not_blamed_on_the_network(server, monkeypatch):
    def full(url, path):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(download, "_transfer", full)
    with pytest.raises(RunError, match=r"Cannot save the download .*No space left"):
        load("ALLAML")


def test_an_intact_file_of_an_unexpected_shape_is_used_with_a_warning(server):
    server.publish("GLI-85", SMALL)
    with pytest.warns(FsbenchWarning, match="has 12 samples.* should have 85 samples"):
        assert load("GLI_85").X.shape == X.shape


def test_the_mirror_comes_first_and_wrong_copies_are_passed_over(server, write, monkeypatch):
    server.publish("colon", SMALL)
    write(SPOILT, "a/colon.mat")
    monkeypatch.setenv("FSBENCH_MIRROR", str(write(SMALL, "b/colon.mat").parents[1]))
    np.testing.assert_array_equal(load("skfeature:colon").X, X)
    assert not server.requests


def test_a_file_supplied_by_hand_is_checked_and_cached(server, write):
    server.publish("colon", SMALL)
    spoilt = write(SPOILT, "a/colon.mat")
    with pytest.raises(InputError, match="checksum is wrong"):
        fetch("skfeature:colon", spoilt)
    with pytest.raises(InputError, match=r"holds no colon\.mat with the checksum"):
        fetch("skfeature:colon", spoilt.parent)
    fetch("skfeature:colon", write(SMALL, "renamed (1)"))
    np.testing.assert_array_equal(load("skfeature:colon").X, X)
    assert not server.requests


def idx_bytes(array):
    header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
    return header + array.astype(np.uint8).tobytes()


def test_idx_files_come_from_the_second_address_if_the_first_fails(server):
    images, labels = np.arange(360).reshape(10, 6, 6) % 256, np.arange(10) % 2
    entry = server.catalogue["sets"]["MNIST"]
    entry["shape"] = {"samples": 10, "features": 36, "classes": 2}
    parts = (images[:7], labels[:7], images[7:], labels[7:])
    for file, part in zip(entry["files"], map(idx_bytes, parts), strict=True):
        file["hashes"] = ["md5:other", f"gunzipped:{hashlib.sha256(part).hexdigest()}"]
        server.serve(f"/1/{file['name']}", gzip.compress(part))
    data = load("MNIST")
    np.testing.assert_array_equal(data.X, images.reshape(10, 36))
    np.testing.assert_array_equal(data.y, labels)
    assert data.feature_names[8] == "pixel_1_2"


def activity_zip(X, y):
    def text(rows):
        return "\r\n".join(",".join(map(str, row)) for row in rows.tolist())

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for part, rows in {"train": slice(4252), "test": slice(4252, None)}.items():
            archive.writestr(f"dataset_uci/final_X_{part}.txt", text(X[rows]))
            archive.writestr(f"dataset_uci/final_y_{part}.txt", text(y[rows, None]))
        names = "\n".join(f"{j + 1} tBody-{j}()" for j in range(X.shape[1]))
        archive.writestr("../../Features.txt", names)
    return buffer.getvalue()


@pytest.mark.filterwarnings("error")
def test_activity_is_read_from_its_archive_without_unpacking(server, tmp_path):
    X, y = np.random.default_rng(0).integers(9, size=(5744, 561)), 1 + np.arange(5744) % 6
    content = activity_zip(X, y)
    flipped = content[:999] + bytes([content[999] ^ 1]) + content[1000:]
    server.serve(f"/0/{find_entry('Activity').files[0].name}", flipped, content)
    with pytest.raises(RunError, match=r"damaged.*fetch Activity --from FILE"):
        load("Activity")
    data = load("Activity")
    np.testing.assert_array_equal(data.X, X)
    np.testing.assert_array_equal(data.y, y - 1)
    assert data.feature_names[560] == "tBody-560()"
    assert [path.name for path in tmp_path.rglob("*.*")] == ["Activity.npz"]


def serve_uci(server, number, roles, *texts):
    variables = [{"name": name, "role": role} for name, role in roles.items()]
    url = server.serve(f"/{number}/data.csv", *(text.encode() for text in texts))
    reply = {"status": 200, "data": {"data_url": url, "variables": variables}}
    server.serve(f"/uci?id={number}", reply)


def test_uci_columns_follow_their_roles(server):
    roles = {"no": "ID", "a": "Feature", "site": "Other", "kind": "Target", "size": "Target"}
    serve_uci(server, 7, roles, "no,a,site,kind,size\n1,.5,3,x,1\n2,,4,y,1\n3,2,5,x,2\n4,3,6,y,2")
    with pytest.raises(InputError, match="--target, such as 'site', 'kind', 'size'"):
        load("uci:7")
    data = load("uci:7", target="size")
    np.testing.assert_array_equal(data.X, [[0.5], [np.nan], [2], [3]])
    assert (data.y.tolist(), data.sample_ids) == ([0, 0, 1, 1], ["1", "2", "3", "4"])
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("reply", "error", "cause"),
    [
        ({"status": 404, "message": "Not found"}, InputError, r"no data set 7 \(Not found\)"),
        ({"status": 200, "data": {"data_url": None}}, RunError, "offers no CSV.*--data FILE"),
        ({"status": 200}, RunError, "lacks what was expected: 'data'"),
        (b"<html>", RunError, "is not JSON"),
        (500, RunError, "HTTP 500"),
    ],
)
def test_uci_failures(server, reply, error, cause):
    server.serve("/uci?id=7", reply)
    with pytest.raises(error, match=cause):
        load("uci:7")


def test_mice_lose_their_give_aways_and_keep_their_ids(server, write):
    features = [f"p{j}_N" for j in range(77)] + ["Genotype", "Treatment", "Behavior"]
    lines = [",".join(["MouseID", *features, "class"])]
    for row in range(1080):
        mouse = row // 15
        cells = [f"{300 + mouse}_{row % 15}", "", *[f"{row}.5"] * 76, *f"{mouse % 8:03b}"]
        lines.append(",".join([*cells, f"c{mouse % 8}"]))
    roles = {"MouseID": "ID", **dict.fromkeys(features, "Feature"), "class": "Target"}
    serve_uci(server, 342, roles, "\n".join(lines[:-15]), "\n".join(lines))
    with pytest.raises(RunError, match=r"has 1065 samples.*cut short"):
        load("Mice")

    data = load("Mice")
    assert (data.feature_names, data.groups) == (features[:77], None)
    assert data.left_out["Genotype"] == "gives away the class"
    assert np.isnan(data.X).sum() == 1080
    grouped = load("Mice_Protein_by_mouse")
    np.testing.assert_array_equal(grouped.groups, np.arange(1080) // 15)
    assert load("Mice", groups="mouse").digest == grouped.digest
    assert fetch("Mice", write("\n".join(lines), "data.csv")).digest == data.digest


def test_isolet_takes_its_labels_however_they_are_written(server, write):
    server.catalogue["sets"]["ISOLET"]["shape"] = {"samples": 4, "features": 2, "classes": 2}
    text = "a,b,letter\n.1,.2,1.\n.3,.4,26.\n.5,.6,1.0\n.7,.8,26\n"
    serve_uci(server, 54, {"a": "Feature", "b": "Feature", "letter": "Target"}, text)
    data = load("ISOLET")
    assert (data.class_names, data.y.tolist()) == (["1", "26"], [0, 1, 0, 1])
    assert fetch("ISOLET", write(text)).digest == data.digest


OPENML_HEADER = """\
@relation t
@attribute row numeric
@attribute digit {0,1}
@attribute a numeric
@attribute leak {0,1}
@data
"""


@pytest.mark.parametrize(
    "rows",
    [
        "1,0,0,0\n2,1,?,1\n3,0,2.5,0\n4,1,3,1",
        "{0 1}\n{0 2,1 1,2 ?,3 1}\n{0 3,2 2.5}\n{0 4,1 1,2 3}",
    ],
    ids=["dense", "sparse"],
)
def test_openml_columns_follow_their_flags(server, rows):
    content = (OPENML_HEADER + rows).encode()
    url = server.serve("/t.arff", *[content[:-1]] * 3, content)
    about = {"url": url, "md5_checksum": hashlib.md5(content).hexdigest()}
    server.serve("/openml/5", {"data_set_description": about})
    flags = {"row": "is_row_identifier", "digit": "is_target", "a": "none", "leak": "is_ignore"}
    columns = [{"name": name, "is_target": "false", flag: "true"} for name, flag in flags.items()]
    server.serve("/openml/features/5", {"data_features": {"feature": columns}})
    with pytest.raises(RunError, match="checksum is wrong"):
        load("openml:5")
    data = load("openml:5")
    np.testing.assert_array_equal(data.X, [[0], [np.nan], [2.5], [3]])
    assert (data.y.tolist(), data.sample_ids) == ([0, 1, 0, 1], ["1", "2", "3", "4"])


@pytest.mark.parametrize(
    ("stated", "levels", "kind"),
    [("numeric", 4, "continuous"), ("numeric", 2, "classes"), ("nominal", 30, "classes")],
)
def test_the_outcome_is_of_the_type_that_openml_states(server, stated, levels, kind):
    rows = "".join(f"{row / 7},{row % levels}\n" for row in range(60))
    content = f"@relation t\n@attribute a real\n@attribute c real\n@data\n{rows}".encode()
    url, checksum = server.serve("/t.arff", content), hashlib.md5(content).hexdigest()
    server.serve("/openml/5", {"data_set_description": {"url": url, "md5_checksum": checksum}})
    columns = [{"name": "a"}, {"name": "c", "is_target": "true", "data_type": stated}]
    server.serve("/openml/features/5", {"data_features": {"feature": columns}})
    for _ in ("downloaded", "cached"):
        assert load("openml:5").outcome.name == kind
    assert len(load("openml:5", outcome="classes").class_names) == levels


def test_an_unknown_openml_number_is_bad_input(server):
    server.serve("/openml/5", openml_refusal(111))
    with pytest.raises(InputError, match="OpenML has no data set 5"):
        load("openml:5")
    assert len(server.requests) == 1


def openml_set(server, *faults, **about):
    content = b"@relation t\n@attribute a real\n@attribute c {x,y}\n@data\n0,x\n1,y\n2,x\n3,y\n"
    about |= {
        "url": server.serve("/t.arff", content),
        "md5_checksum": hashlib.md5(content).hexdigest(),
    }
    server.serve("/openml/5", *faults, {"data_set_description": about})
    columns = [{"name": "a"}, {"name": "c", "is_target": "true"}]
    server.serve("/openml/features/5", {"data_features": {"feature": columns}})


def test_a_private_openml_set_is_called_private(server):
    openml_set(server, openml_refusal(112))
    with pytest.raises(InputError, match="is private"):
        load("openml:5")


def test_an_overloaded_or_silent_server_is_asked_again(server, monkeypatch):
    monkeypatch.setattr(download, "TIMEOUT_SECONDS", (4, 0.3))
    openml_set(server, openml_refusal(107), silence)
    assert load("openml:5").X.shape == (4, 1)


@pytest.mark.parametrize(("asked", "pause"), [("7", 7), ("3600", 30)])
def test_retry_after_is_announced_and_obeyed_up_to_a_limit(
    server, monkeypatch, caplog, asked, pause
):
    caplog.set_level(logging.INFO, "fsbench")
    pauses = []
    monkeypatch.setattr("time.sleep", pauses.append)
    openml_set(server, lambda it: it.send_body(b"", status=429, headers=[("Retry-After", asked)]))
    load("openml:5")
    assert pauses == [pause]
    assert f"asks for {asked} s; trying again in {pause} s" in caplog.text


def test_a_download_that_stalls_is_tried_again(server, monkeypatch):
    def stall(handler):
        cut_short(SMALL)(handler)
        silence(handler)

    monkeypatch.setattr(download, "TIMEOUT_SECONDS", (4, 0.3))
    server.publish("colon", SMALL, stall, stall)
    np.testing.assert_array_equal(load("skfeature:colon").X, X)
    assert len(server.requests) == 3


def test_a_deactivated_set_warns_whenever_it_is_loaded(server):
    openml_set(server, status="deactivated")
    for _ in range(2):
        with pytest.warns(UserWarning, match="as deactivated"):
            load("openml:5")


def test_ucis_categories_are_features_also_from_the_cache(server):
    kinds = {"a": "Continuous", "colour": "Categorical", "code": "Categorical", "kind": "Binary"}
    variables = [
        {"name": name, "type": kind, "role": "Target" if name == "kind" else "Feature"}
        for name, kind in kinds.items()
    ]
    url = server.serve("/7.csv", b"a,colour,code,kind\n1,red,7,x\n2,blue,8,y\n3,red,9,x\n4,red,7,y")
    server.serve("/uci?id=7", {"status": 200, "data": {"data_url": url, "variables": variables}})
    for _ in range(2):
        with pytest.warns(FsbenchWarning, match="Coded 2 columns"):
            assert load("uci:7").feature_names == ["a", "colour=red", "code=7", "code=8", "code=9"]


def test_what_an_older_reader_cached_is_fetched_again_or_used_with_a_warning(server, home):
    table = {"names": ["a"], "annotations": {"c": [*"xyxy"]}, "target": "c"}
    header = np.frombuffer(json.dumps({"format": 1, "table": table}).encode(), np.uint8)
    (home / "data").mkdir(parents=True)
    np.savez(home / "data" / "openml-5.npz", header=header, X=np.full((4, 1), 9))
    openml_set(server, 404)
    with pytest.warns(FsbenchWarning, match="An older fsbench cached openml:5.*404"):
        assert load("openml:5").X[:, 0].tolist() == [9] * 4
    assert load("openml:5").X[:, 0].tolist() == [0, 1, 2, 3]
    asked = len(server.requests)
    assert load("openml:5").X[:, 0].tolist() == [0, 1, 2, 3]
    assert len(server.requests) == asked
