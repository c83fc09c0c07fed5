import pytest

from corpus.generated.judge import KINDS, judge


@pytest.mark.parametrize("edition", [2018, 2021, 2024])
@pytest.mark.parametrize("kind", KINDS)
def test_random_programs_agree_with_rustc(kind, edition, tmp_path):
    judged = judge(kind, tmp_path, count=300, number=edition, edition=edition)
    assert not judged.failures, "\n\n".join(map(str, judged.failures[:3]))
    assert judged.accepted >= 100
    assert judged.stayed <= judged.accepted // 5
    assert judged.rejected >= 10 or kind != "matchers"
