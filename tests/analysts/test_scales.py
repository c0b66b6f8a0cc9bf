"""Users' own items."""

import csv
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from extremism import ExtremismError, data
from extremism.data import Item
from extremism.sources import questionnaires

KNOWN = {item.item_id: item for item in data.items()}
GARDEN = [
    Item("g1", "Gardening", "I grow tomatoes, beans and café herbs."),
    Item("g2", "Gardening", "Weeding the plot is a pleasure."),
    Item("g3", "Gardening", "I cannot stand gardens.", reverse_keyed=True),
]
TABLE = pd.DataFrame(GARDEN)[["item_id", "scale", "text", "reverse_keyed"]]
FACTOR_SCORES = "SELECT * FROM post_scores ORDER BY post_id, factor"


def read(tmp_path, content, known=KNOWN):
    (file := tmp_path / "mine.csv").write_text(content, encoding="utf-8")
    return questionnaires.read(file, known)


def test_an_import_scores_every_post_without_embedding_one(mixed, copy_study, cli, brute_force, tmp_path):
    study = copy_study(mixed)
    TABLE.to_excel(tmp_path / "garden.xlsx", index=False)
    stored = "SELECT hash, xmin::text FROM extremism_data.embeddings ORDER BY hash"
    assert len(cli.rows(study, "items", "import", tmp_path / "garden.xlsx")) == 3
    pd.testing.assert_frame_equal(study.sql(stored), mixed.sql(stored))
    pd.testing.assert_frame_equal(study.sql(FACTOR_SCORES), mixed.sql(FACTOR_SCORES), atol=1e-4)

    expected = brute_force(study).item_scores[["g1", "g2"]].mean(axis=1)
    found = study.sql("SELECT post_id, score FROM scale_scores WHERE scale = 'Gardening'")
    assert dict(found.values) == pytest.approx(expected.to_dict(), abs=2e-4)
    top = study.sql("SELECT forum FROM forum_scale_scores WHERE scale = 'Gardening' ORDER BY mean DESC")
    assert top["forum"][0] == "allotment_talk"

    assert len(cli.rows(study, "items", "remove", "Gardening")) == 3
    assert len(study.items_list()) == 89


def test_rewording_moves_item_scores_but_no_factor_score(demo, copy_study, cli):
    study = copy_study(demo)
    study.items_import(pd.DataFrame({"item_id": ["rwr_06"], "text": ["Tomatoes need watering."]}))
    result = cli(study, "items", "fill", "country=Germany")
    assert "keeps its own wording" in result.stderr

    items = study.items_list().set_index("item_id")
    assert items.loc["rwr_03", "text"] == "Foreigners and asylum seekers are the ruin of Germany."
    assert list(items.loc["rwr_06", ["scale", "wording_source"]]) == ["Right-Wing Radical", "user"]
    assert study.search(item="rwr_06", k=1)["forum"][0] == "allotment_talk"
    pd.testing.assert_frame_equal(study.sql(FACTOR_SCORES), demo.sql(FACTOR_SCORES), atol=1e-4)
    pd.testing.assert_frame_equal(study.explain(1, by="item", k=89), demo.explain(1, by="item", k=89))
    history = study.items_list(history=True).query("item_id == 'rwr_06'")
    assert history[["current", "in_active_model"]].values.tolist() == [[False, True], [True, False]]


def test_items_imported_before_any_post_are_scored(study):
    study.items_import(TABLE)
    assert study.nearest(GARDEN[1].text, k=1)["item_id"][0] == "g2"


def test_a_bad_file_changes_nothing(study):
    with pytest.raises(ExtremismError, match="line 3: reverse_keyed is 'perhaps'"):
        study.items_import(TABLE.assign(reverse_keyed=["no", "no", "perhaps"]))
    assert len(study.items_list(history=True)) == 89


@pytest.mark.parametrize(
    "options",
    [{}, {"sep": ";", "encoding": "cp1252"}, {"sep": "\t", "encoding": "utf-16"}, {"encoding": "utf-8-sig"}],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, options):
    table = TABLE.set_axis(["Item ID", "Scale", " Text", "Reverse-keyed"], axis=1)
    table.to_csv(tmp_path / "a.csv", lineterminator="\r\n", **options)
    assert questionnaires.read(tmp_path / "a.csv", KNOWN) == GARDEN


def test_the_listed_items_import_unchanged(study, cli, tmp_path):
    assert read(tmp_path, cli(study, "items", "list", "--format", "csv").stdout) == data.items()


def test_a_scale_is_one_scale_in_any_case(tmp_path):
    items = read(tmp_path, "item_id,scale,text\na,Envy,one\nb,ENVY,two\nc,extremism scale,three\n")
    assert [item.scale for item in items] == ["Envy", "Envy", "Extremism Scale"]


def test_a_scale_is_named_after_its_file(tmp_path):
    assert read(tmp_path, "item_id,text\nq1,Some words\n") == [Item("q1", "mine", "Some words")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("item_id,text\n", "no items"),
        ("item_id,scale\na,b\n", "no text column"),
        ("scale,text\na,b\n", "no item_id column"),
        ("item_id,text\na,one\na,two\n", "line 3: the item_id 'a' comes twice"),
        ("item_id,text\na,\n", "line 2: the text is empty"),
        ("item_id,text\na,one,two,three\nb,four\nc,five\n", "line 2"),
        ("item_id,text,keying\na,one,-1\n", "may mark reverse-keyed"),
        ("item_id,scale,text\next_01,Mine,one\n", "belongs to the scale 'Extremism Scale'"),
        ("item_id,text\ng1,one\n", "belongs to the scale 'Gardening'"),
        ("item_id,text\na," + "word " * 201, "200 words"),
        ("item_id,text\n" + "".join(f"q{i},text\n" for i in range(1001)), "1,000 items"),
    ],
    ids=lambda value: value[:24],
)
def test_an_unclear_file_is_refused(tmp_path, content, message):
    with pytest.raises(ExtremismError, match=message):
        read(tmp_path, content, KNOWN | {"g1": GARDEN[0]})


def test_an_unknown_placeholder_is_refused():
    with pytest.raises(ExtremismError, match=r"\(county\).*country"):
        questionnaires.filled(data.items(), {"county": "Kent"})


@given(
    st.lists(st.tuples(st.text("ab ,;\"'\n\té=", min_size=1).filter(str.strip), st.booleans()), min_size=1)
)
def test_any_wording_survives_a_csv_file(tmp_path, rows):
    csv.writer(content := io.StringIO()).writerows(
        [("item_id", "text", "reverse_keyed"), *((f"q{i}", *row) for i, row in enumerate(rows))]
    )
    found = read(tmp_path, content.getvalue())
    assert [(i.text, i.reverse_keyed) for i in found] == [(" ".join(t.split()), keyed) for t, keyed in rows]
