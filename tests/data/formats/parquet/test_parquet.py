from datetime import date
from decimal import Decimal

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

import mlbench
from tests.data.helping import refusal, spelled


def test_column_types(tmp_path):
    columns = {
        "whole": [2**53 + 1, None],
        "single": pa.array([0.5, None], pa.float32()),
        "flag": [True, False],
        "price": [Decimal("0.30"), Decimal("1234567.89")],
        "day": [date(1970, 1, 2), None],
        "moment": pa.array([1500, 0], pa.timestamp("ms")),
        "category": pa.array(["q", "p"]).dictionary_encode(),
        "text": ["NA", None],
    }
    parquet.write_table(pa.table(columns), tmp_path / "a", row_group_size=1)
    assert spelled(mlbench.load(tmp_path / "a")) == [
        [2.0**53, 0.5, 1, 0.3, 86400, 1.5, "q", "NA"],
        [None, None, 0, 1234567.89, None, 0, "p", None],
    ]


def test_a_pandas_index_is_not_the_target(tmp_path):
    pd.DataFrame({"a": [1, 2, 3], "b": list("pqp")}, index=[7, 3, 4]).to_parquet(tmp_path / "a")
    data = mlbench.load(tmp_path / "a")
    assert (data.target.name, data.attributes[0].kind) == ("b", "string")


def test_a_named_index_is_no_feature_unless_kept(tmp_path):
    pd.DataFrame({"n": [7, 3, 4], "a": [1, 2, 3], "b": 5}).set_index("n").to_parquet(tmp_path / "a")
    data = mlbench.load(tmp_path / "a")
    assert (data.target.name, data.row_names, data.attributes[0].kind) == ("b", ("n",), "string")
    assert spelled(mlbench.load(tmp_path / "a", keep="n"))[0] == [7, 1, 5]


def test_categories_stay_nominal(tmp_path):
    frame = pd.DataFrame({"store": range(1500), "name": map(str, range(1500))}, dtype="category")
    frame.assign(y=1).to_parquet(tmp_path / "a")
    data = mlbench.load(tmp_path / "a")
    assert [one.kind for one in data.attributes] == ["nominal", "nominal"]
    assert spelled(data)[-1] == ["1499", "1499", 1]


def test_a_partitioned_folder_is_one_table(tmp_path):
    frame = pd.DataFrame({"a": [1, 2, 3], "y": list("pqp"), "site": ["x y", "z", "z"]})
    frame.to_parquet(tmp_path / "parts", partition_cols=["site"])
    (tmp_path / "parts" / "_SUCCESS").touch()
    assert spelled(mlbench.load(tmp_path / "parts")) == [
        ["x y", 1, "p"],
        ["z", 2, "q"],
        ["z", 3, "p"],
    ]


def test_a_folder_of_different_tables_is_refused(tmp_path):
    parquet.write_table(pa.table({"a": [1], "y": [2]}), tmp_path / "1.parquet")
    parquet.write_table(pa.table({"a": [1], "b": [1], "y": [2]}), tmp_path / "2.parquet")
    assert "only some have 'b'" in refusal(tmp_path)


def test_nested_columns_are_refused_unless_ignored(tmp_path):
    parquet.write_table(pa.table({"tags": [[1, 2]], "a": [1], "b": [2]}), tmp_path / "a")
    assert "'tags' has the type 'list" in refusal(tmp_path / "a")
    assert spelled(mlbench.load(tmp_path / "a", ignore=["tags"])) == [[1, 2]]


def test_a_cut_off_file_is_refused(tmp_path, write):
    parquet.write_table(pa.table({"a": [1], "b": [2]}), tmp_path / "a")
    assert "cut off" in refusal(write("b", (tmp_path / "a").read_bytes()[:-5]))
