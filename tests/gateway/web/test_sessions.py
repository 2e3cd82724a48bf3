from types import SimpleNamespace

from extruder_gateway.web.sessions import MAX_SESSIONS_PER_USER, Sessions


def sessions_of(stamps):
    return Sessions(SimpleNamespace(stamp=stamps.get), idle_s=100)


def test_a_session_ends_when_idle_and_each_action_prolongs_it():
    sessions = sessions_of({"anna": "a"})
    token = sessions.open("anna", 0)
    sessions.prolong(token, 90)
    assert sessions.user(token, 189) == "anna"
    assert sessions.user(token, 190) is None


def test_a_new_password_or_a_removed_account_ends_a_session():
    stamps = {"anna": "a", "ben": "b"}
    sessions = sessions_of(stamps)
    tokens = [sessions.open(user, 0) for user in stamps]
    stamps["anna"] = "changed"
    del stamps["ben"]
    assert [sessions.user(token, 1) for token in tokens] == [None, None]


def test_one_users_many_sessions_push_out_only_their_own():
    sessions = sessions_of({"anna": "a", "ben": "b"})
    bens = sessions.open("ben", 0)
    annas = [sessions.open("anna", 0) for _ in range(MAX_SESSIONS_PER_USER + 5)]
    assert sessions.user(bens, 1) == "ben"
    assert [token for token in annas if sessions.user(token, 1)] == annas[5:]
