"""Which column holds what, in platforms' exports and in users' tables."""

import json

import pytest

from tests.sources.material import NOON, as_lines, as_zip, read


def test_reddit_comments_and_submissions_in_one_file(load):
    comments = [
        {"id": f"c{n}", "body": "reply", "author": "[deleted]", "parent_id": "t3_s"} for n in range(250)
    ]
    submissions = [
        {"id": "s", "title": "Title", "selftext": "Body", "subreddit": "r/Boats", "author": "/u/ann"},
        {"id": "t", "title": "Gone", "selftext": "[removed]"},
    ]
    got = load(as_lines(comments + submissions))
    assert got.posts[249:251] == [
        ["c249", None, None, None, "reply"],
        ["s", "ann", "Boats", None, "Title\n\nBody"],
    ]
    kinds = [(record["kind"], record["removed"]) for record in got.records[249:]]
    assert kinds == [("comment", False), ("submission", False), ("submission", True)]


def listing(*things):
    return {"kind": "Listing", "data": {"children": [{"kind": kind, "data": data} for kind, data in things]}}


def test_reddit_listings_with_nested_replies(load):
    replies = listing(("t1", {"id": "c2", "body": "inner", "replies": ""}), ("more", {"children": ["c9"]}))
    pages = [
        listing(("t3", {"id": "s", "title": "Title", "selftext": "Body"})),
        listing(("t1", {"id": "c1", "body": "outer", "link_title": "Title", "replies": replies})),
    ]
    assert load(json.dumps(pages)).texts == load(as_lines(pages)).texts == ["Title\n\nBody", "outer", "inner"]


def test_comments_nested_in_a_thread_are_posts_too(load):
    thread = {
        "title": "Title",
        "selftext": "Body",
        "comments": [{"body": "outer", "replies": [{"body": "inner"}]}],
    }
    assert load(as_lines([thread])).texts == ["Title\n\nBody", "outer", "inner"]


def test_telegram_exports_of_a_chat_and_of_an_account(load):
    parts = ["see ", {"type": "bold", "text": "this"}, " ", {"type": "mention_name", "text": "Bo Lee"}]
    message = {"id": 2, "type": "message", "date": "2020-03-14T15:00:00", "date_unixtime": "1584187200"}
    message |= {"from": "Ann", "from_id": "user5", "text": parts}
    chat = {"name": "Boats", "type": "public_supergroup", "id": 77}
    chat |= {"messages": [{"id": 1, "type": "service", "actor": "Ann", "text": ""}, message]}
    account = {"about": "x", "contacts": {"list": [{"first_name": "Bo"}]}, "chats": {"list": [chat]}}
    for export in (chat, account):
        got = load(json.dumps(export, indent=1))
        assert got.posts == [["2", "user5", "Boats", NOON, "see this @Bo_Lee"]]
        assert (got.records[0]["scope"], got.skipped) == ("77", {"not_a_post": 1})


def test_convokit_folders_and_zips_join_titles(tmp_path, load):
    common = {"speaker": "ann", "timestamp": 1584187200, "meta": {"subreddit": "Boats"}}
    utterances = [
        {"id": "s", "text": "Body", "reply-to": None},
        {"id": "c", "text": "reply", "reply-to": "s"},
    ]
    files = {
        "utterances.jsonl": as_lines(common | utterance for utterance in utterances),
        "conversations.json": json.dumps({"s": {"meta": {"title": "Title"}}}),
        "speakers.json": "{}",
    }
    (tmp_path / "corpus").mkdir()
    for name, content in files.items():
        (tmp_path / "corpus" / name).write_text(content)
    expected = [["s", "ann", "Boats", NOON, "Title\n\nBody"], ["c", "ann", "Boats", NOON, "reply"]]
    assert read(tmp_path / "corpus").posts == expected
    assert load(as_zip({f"corpus/{name}": content for name, content in files.items()})).posts == expected


def test_a_comment_is_not_mixed_up_with_the_thread_beside_it(load):
    header = (
        "post_id,post_title,post_text,post_author,post_subreddit,comment_id,comment_author,comment_body\n"
    )
    got = load(header + "".join(f"s,Title,The thread,op,Boats,c{n},ann,reply {n}\n" for n in range(2)))
    assert got.posts == [["c0", "ann", "Boats", None, "reply 0"], ["c1", "ann", "Boats", None, "reply 1"]]


def test_a_repeated_post_id_and_title_belong_to_the_thread(load):
    got = load("post_id,title,text\n" + "".join(f"s,Thread,reply {n}\n" for n in range(12)))
    assert got.posts[11] == [None, None, None, None, "reply 11"]


def test_two_possible_texts_are_both_named_and_the_user_chooses(load):
    content = "text,body,comments\none,two,3\n"
    assert "'text' or 'body'" in load(content).error
    assert load(content, columns={"text": "BODY"}).texts == ["two"]


def test_unknown_columns_are_listed_and_can_be_mapped(load):
    content = "Survey\nwho;story\nann;a long tale\n"
    assert "Its columns are who, story. Name it, as in --column text=story" in load(content).error
    got = load(content, columns={"text": "story", "author": "who"}, forum="Boats")
    assert got.posts == [[None, "ann", "Boats", None, "a long tale"]]
    assert "no column 'nope'" in load(content, columns={"text": "nope"}).error


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("x1,ann,this is what she wrote on the forum that day\n", "no header"),
        ('{"ann": {"age": 5}}', "one JSON object"),
    ],
)
def test_what_only_looks_like_column_names_is_not_quoted_back(load, content, cause):
    error = load(content).error
    assert cause in error
    assert "ann" not in error.split(": ", 1)[1]
