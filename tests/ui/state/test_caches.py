from augment.ui.state.caches import remembered


def made_for(*words):
    made = []

    @remembered(5, len)
    def make(word):
        made.append(word)
        return word

    for word in words:
        make(word)
    return made


def test_what_was_used_longest_ago_is_forgotten():
    assert made_for("aa", "bb", "aa", "cc", "aa", "bb") == ["aa", "bb", "cc", "bb"]


def test_one_result_over_the_whole_capacity_is_kept_alone():
    assert made_for("aa", "too long", "too long", "aa") == ["aa", "too long", "aa"]
