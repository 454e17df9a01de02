import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose

import shortlist as sl
from shortlist.cli import main
from shortlist.storage import files
from shortlist.storage.records import as_plain, from_plain
from tests.kinds.cases import table
from tests.storage.keep import KEPT, makers

FORMULA = "size ~ ns(a, 2) * f + b"


@pytest.fixture
def path(tmp_path):
    sl.fit(FORMULA, table()).save(tmp_path / "model.json")
    return tmp_path / "model.json"


@pytest.mark.parametrize("kept", sorted(KEPT.glob("*/*.json")), ids=lambda path: path.stem)
def test_every_kept_file_opens_and_predicts_what_it_did(kept):
    saved, rows = sl.load(kept), pd.read_csv(kept.with_suffix(".csv"))
    asked = {"horizon": rows.horizon[0]} if "horizon" in rows else {}
    assert_allclose(
        saved.predict(rows, rows.interval[0], **asked), rows.filter(like="= "), rtol=1e-7
    )
    assert saved.equation().split()[0] in str(saved)


def test_a_file_of_each_kind_is_kept():
    kept = {path.stem for path in (KEPT / str(files.VERSION)).glob("*.json")}
    assert kept >= {name for name, _, _ in makers(table())}


@given(arrays(st.sampled_from([np.float64, np.int64, np.bool_]), array_shapes(min_side=0)))
def test_any_array_comes_back_exactly(values):
    back = from_plain(json.loads(json.dumps(as_plain(values), allow_nan=False)))
    assert back.dtype == values.dtype
    np.testing.assert_array_equal(back, values, strict=True)


@pytest.mark.parametrize("make", [sl.fit, sl.search, sl.shrink])
def test_the_file_does_not_grow_with_the_rows(make, tmp_path):
    sizes = []
    for rows in (2_000, 20_000):
        make(FORMULA, table(rows)).save(path := tmp_path / f"{rows}.json")
        sizes.append(path.stat().st_size)
    assert sizes[1] < 1.15 * sizes[0]


def test_a_reformatted_file_opens(path):
    before = sl.load(path).predict(table(5))
    content = json.loads(
        path.read_text(), parse_float=lambda t: int(float(t)) if t.endswith(".0") else float(t)
    )
    path.write_bytes(
        json.dumps(content, indent=2, sort_keys=True).replace("\n", "\r\n").encode("utf-8-sig")
    )
    pd.testing.assert_frame_equal(sl.load(path).predict(table(5)), before)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text[:500], "cut short"),
        (lambda text: "", "damaged"),
        (lambda text: "[1, 2]", "no model"),
        (lambda text: text.replace('"version":1', '"version":2'), "newer.*Upgrade"),
        (lambda text: text.replace('"version":1,', ""), "format version"),
        (lambda text: text.replace('"level":0.95', '"level":0.5'), "checksum"),
    ],
)
def test_a_damaged_or_newer_file_is_refused_with_the_cause(path, change, words):
    path.write_text(change(path.read_text()))
    with pytest.raises(sl.ShortlistError, match=words):
        sl.load(path)


@pytest.mark.parametrize(
    "name", ["os.system", "__main__.run", "core.kind.np", "design.design.Design"]
)
def test_a_file_can_name_nothing_but_the_librarys_records(path, name):
    content = json.loads(path.read_text())
    content["model"]["predictor"] = {"$": name}
    path.write_text(json.dumps(content | {"sha256": files._checksum(content["model"])}))
    with pytest.raises(sl.ShortlistError, match="unknown record"):
        sl.load(path)


def test_records_that_repeat_each_other_without_end_are_refused(path):
    content = json.loads(path.read_text())
    content["model"]["shared"] = [[]] + [[{"$": "shared", "place": k}] * 2 for k in range(60)]
    path.write_text(json.dumps(content | {"sha256": files._checksum(content["model"])}))
    with pytest.raises(sl.ShortlistError, match="without end"):
        sl.load(path)


def test_a_saved_set_is_named_for_the_model_that_predicts(path):
    sl.search("size ~ a + b", table(), criterion="bic").save(path)
    saved, new = sl.load(path), table(3)[["a"]]
    assert saved.summary().title == "Best of the set. Linear model: size ~ a"
    assert saved.predict(new).estimate.notna().all()
    with pytest.raises(sl.ShortlistError, match="do not need b, but their interval does"):
        saved.predict(new, "confidence")


def test_predictions_say_which_gaps_were_filled(path, tmp_path, capsys):
    sl.fit("size ~ a + f", table(), incomplete="impute").save(path)
    (new := tmp_path / "new.csv").write_text("a,b,f\n1,,p\n,1,q\n,1,\n")
    assert "2 new rows: 2 (a) and 3 (a, f)." in sl.load(path).predict(new).attrs["notes"][0]
    assert main(["predict", str(path), str(new), "--format", "json"]) == 0
    rows = json.loads(capsys.readouterr().out)["predictions"]
    assert [row["filled"] for row in rows] == ["", "a", "a, f"]


def test_a_failed_save_leaves_the_old_file_whole(path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(sl.ShortlistError, match="No space"):
        sl.fit("size ~ a", table()).save(path)
    assert [each.read_bytes() for each in path.parent.iterdir()] == [before]


def test_the_equation_of_an_average_gives_its_predictions():
    data = table()
    average = sl.search("size ~ a * b", data.assign(size=data["size"] + data.a * data.b)).average()
    right = average.equation().partition(" = ")[2].replace("×", "*").replace("−", "-")
    assert_allclose(data.eval(" ".join(right.split())), average.predict(data).estimate, atol=1e-3)


def test_the_command_keeps_ids_as_they_are_written(path, tmp_path, capsys):
    (new := tmp_path / "new.csv").write_text("ID;a;b;f\n007;0,5;1;p\n=1+1;;1;q\n")
    assert main(["predict", str(path), str(new), "--id", "id", "--format", "csv"]) == 0
    header, first, second = capsys.readouterr().out.splitlines()
    expected = sl.load(path).predict(pd.DataFrame({"a": [0.5], "b": 1, "f": "p"})).estimate[0]
    assert (header, first, second) == ("ID,estimate", f"007,{expected}", "'=1+1,")
