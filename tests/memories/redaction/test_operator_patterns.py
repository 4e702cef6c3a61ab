from memories.redaction import Masked, check_patterns, mask, mask_secrets


def test_an_operator_adds_patterns_of_either_class(settings):
    settings.REDACTION_PATTERNS = {"secret": [r"\bEMP-\d{4}\b"], "phone": [r"ext (?P<value>\d{3})"]}
    assert check_patterns() == []
    assert mask("我是EMP-１２３４啊 ext 321") == Masked("我是[SECRET]啊 ext [PHONE]", ("secret", "phone"))
    assert mask_secrets("EMP-1234 ext 321").text == "[SECRET] ext 321"


def test_a_pattern_does_not_mask_placeholders_again(settings):
    settings.REDACTION_PATTERNS = {"secret": ["[A-Z]{5,}"]}
    assert mask("ALPHA [PHONE]") == Masked("[SECRET] [PHONE]", ("secret",))


def test_each_fault_gets_a_line(settings):
    settings.REDACTION_PATTERNS = {"badge": ["x"], "secret": ["(", "a*"], "card": "x"}
    unknown, broken, empty, not_a_list = check_patterns()
    assert "Unknown redaction type 'badge'" in unknown
    assert "not a regular expression" in broken
    assert "matches empty text" in empty
    assert "list of strings" in not_a_list
