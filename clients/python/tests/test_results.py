import datetime
import decimal
import json

import numpy
import pytest

import ballpark

FARES = (
    "SELECT city, avg(fare) AS fare, sum(seats) AS seats FROM trips GROUP BY city ERROR WITHIN 3% AT CONFIDENCE 99.9%"
)


def test_an_estimate_says_so_and_its_bounds_hold(db, trips):
    result = db.sql(FARES)
    assert (result.exact, result.met, result.complete, result.confidence) == (False, True, True, 0.999)
    assert result.promise == "every value is within 3%"

    frame = result.df(bounds=True).set_index("city")
    assert list(frame) == ["fare", "fare_lower", "fare_upper", "seats", "seats_lower", "seats_upper"]
    truth = trips.groupby("city").agg({"fare": "mean", "seats": "sum"})
    for column in ("fare", "seats"):
        assert truth[column].between(frame[f"{column}_lower"], frame[f"{column}_upper"]).all()
        assert result.bounds[column] == list(zip(frame[f"{column}_lower"], frame[f"{column}_upper"], strict=True))
    assert frame["seats"].dtype == numpy.int64

    assert list(result.df()) == result.arrow().column_names == result.pl().columns == ["city", "fare", "seats"]
    assert result.df().attrs["ballpark"]["estimated"] == ["fare", "seats"]
    assert json.loads(result.arrow().schema.metadata[b"ballpark"])["exact"] is False


def test_an_exact_run_says_why(db):
    result = db.sql("SELECT mode(seats) > 0 AS any FROM trips ERROR WITHIN 3%")
    assert result.exact
    assert [note.code for note in result.notes] == ["exact"]
    assert (result.bounds, result.arrow().to_pylist()) == ({}, [{"any": True}])


def test_a_large_result_arrives_whole(db, trips):
    result = db.sql("FROM trips")
    assert result.df().equals(trips)
    assert "299,970 more rows" in repr(result)
    assert len(db.sql("FROM trips LIMIT 0").df().columns) == 4


def test_parameters_stay_values(db):
    values = ["x'; DROP", 2**70, decimal.Decimal("0.10"), None, numpy.int32(7), [1, 2], datetime.date(2026, 3, 1)]
    row = db.sql("SELECT ? a, ? b, ? c, ? d, ? e, ? f, ?::DATE g", values).arrow().to_pylist()[0]
    assert list(row.values()) == values
    with pytest.raises(ballpark.Error, match="cannot be a object"):
        db.sql("SELECT ?", [object()])


def test_it_shows_margins_and_keeps_text_as_text(db):
    result = db.sql(FARES)
    for shown in (repr(result), result._repr_html_()):
        assert shown.count("±") == 6
        assert "With 99.9% confidence" in shown
    assert "&lt;b&gt;Pune" in result._repr_html_()
    assert "<b>" not in result._repr_html_() + result.chart().svg
    assert "<script" not in db.sql("SELECT ['<script>'] AS \"<script>\"")._repr_html_()


def test_charts(db, tmp_path):
    chart = db.sql(FARES).chart("bar")
    assert ">Oslo</text>" in chart._repr_svg_()
    chart.save(tmp_path / "fares.png")
    assert (tmp_path / "fares.png").read_bytes().startswith(b"\x89PNG")
    assert "Exact" in db.sql("SELECT seats::TEXT AS seats, count(*) FROM trips GROUP BY 1").chart().svg
    with pytest.raises(ballpark.Error, match="two key columns"):
        db.sql(FARES).chart("heatmap")


def test_an_error_has_its_code_and_place(db):
    with pytest.raises(ballpark.Error, match=r"nope[\s\S]*\^") as caught:
        db.sql("SET VARIABLE kept = 1; SELECT 1,\n  nope FROM trips")
    assert (caught.value.code, caught.value.line, caught.value.column) == ("query", 2, 3)
    assert db.sql("SELECT getvariable('kept') AS n").df()["n"][0] == 1
    with pytest.raises(ballpark.Error, match="late"):
        db.sql("SELECT if(range < 2000000, range, error('late')) FROM range(3000000)")
